"""The authorization code flow, from its start to a session."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from app.core.errors import (
    LoginRateLimited,
    RecordNotFound,
    SsoRefused,
    SsoUnavailable,
    Unauthorized,
)
from app.core.fairness import FairSlots
from app.core.outbound.client import Outbound
from app.identity.login_schemas import LoginSession
from app.identity.sources import network_of
from app.identity.throttle import FAILURES_PER_ADDRESS, WINDOW_SECONDS, FailureCounter
from app.sso import browser, people, providers
from app.sso.attempts import Attempt
from app.sso.openid import OpenIdClient
from app.sso.schemas import SsoFinishRequest, SsoProvider
from app.sso.tables import ProviderRow
from app.store import Company
from app.web.routing import Call
from app.web.service import Service

_CALLS_AT_ONCE = 32


class _Limits:
    """Anyone can begin a sign-in, and each makes the service call a provider."""

    def __init__(self, _: Service) -> None:
        self.failures = FailureCounter(FAILURES_PER_ADDRESS)
        self.calls = FairSlots(
            _CALLS_AT_ONCE,
            wait_seconds=10,
            refusal=lambda: SsoUnavailable("too many sign-ins wait for the provider; try again"),
        )


async def start(call: Call, company_id: str, mark: str) -> str:
    """The address of the provider's page, for the browser that has this mark."""
    with _counting_failure(call):
        company, row = await _provider_row(call.service, company_id)
        attempt = Attempt.begin(company.id, row.id)
        state = attempt.as_state(call.service.store.secret, mark)
        async with _calling(call.service, company, providers.provider_of(row)) as client:
            return client.authorization_url(attempt, state, browser.redirect_uri(call, company.id))


async def finish(call: Call, request: SsoFinishRequest) -> LoginSession:
    secret = call.service.store.secret
    with _counting_failure(call):
        attempt = Attempt.from_state(secret, browser.required_mark(call), request.state)
        company, row = await _provider_row(call.service, attempt.company_id)
        provider = providers.provider_of(row)
        if provider.id != attempt.provider_id:
            raise SsoRefused(people.SETTINGS_CHANGED)
        if request.callback != browser.callback_of(company.id):
            raise SsoRefused("the answer came to the redirect URI of another company")
        if request.iss not in (None, provider.issuer):
            raise SsoRefused("the answer came from another issuer (iss) than the one that is set")
        async with _calling(call.service, company, provider) as client:
            claims = await client.redeem(
                attempt,
                request.code,
                providers.secret_of(company, row),
                browser.redirect_uri(call, company.id),
            )
        try:
            return await people.admit(company, provider, claims, secret.login_key)
        except Unauthorized:
            raise SsoRefused("the company was deleted meanwhile") from None


async def _provider_row(service: Service, company_id: str) -> tuple[Company, ProviderRow]:
    with suppress(RecordNotFound):
        company = await service.store.company(company_id)
        async with company.read() as reader:
            if row := await providers.live_row(reader):
                return company, row
    raise SsoRefused("no company of that name has single sign-on")


@asynccontextmanager
async def _calling(
    service: Service, company: Company, provider: SsoProvider
) -> AsyncIterator[OpenIdClient]:
    """No transaction is open meanwhile, so a slow provider holds up nothing but its sign-ins."""
    async with service.component(_Limits).calls.slot(company.id), Outbound(service.settings) as out:
        yield await OpenIdClient.discover(out, provider)


@contextmanager
def _counting_failure(call: Call) -> Iterator[None]:
    failures, network = call.service.component(_Limits).failures, network_of(call)
    if not failures.admits(network, time.monotonic()):
        raise LoginRateLimited(
            f"at most {FAILURES_PER_ADDRESS} failed sign-ins from one address are allowed in "
            f"{WINDOW_SECONDS} seconds"
        )
    try:
        yield
    except SsoRefused:
        failures.count(network, time.monotonic())
        raise
