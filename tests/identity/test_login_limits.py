"""What stands between a guesser and a password: equal refusals, the lockout and the throttle."""

import asyncio
import threading

import pytest
from argon2 import PasswordHasher, extract_parameters

from app.core.clock import now_millis
from app.identity.passwords import MAX_WAITING, THREADS
from app.identity.tables import LOCKOUTS, LOGIN_SESSIONS
from app.identity.throttle import FailureCounter
from tests.identity.logins import PASSWORD, attempt, create_account, log_in
from tests.support.api import refused, succeeded


class Verifications:
    """Watches the real verifications of passwords, and can hold those of one password back."""

    def __init__(self):
        self.hashes = []
        self.finished = []
        self.held_password = None
        self.release = threading.Event()

    async def wait_for(self, count, *, finished=False):
        async with asyncio.timeout(60):
            while len(self.finished if finished else self.hashes) < count:
                await asyncio.sleep(0.005)


@pytest.fixture
def verifications(monkeypatch):
    seen, verify = Verifications(), PasswordHasher.verify

    def watched(hasher, password_hash, password):
        seen.hashes.append(password_hash)
        if password == seen.held_password:
            seen.release.wait(60)
        try:
            return verify(hasher, password_hash, password)
        finally:
            seen.finished.append(password_hash)

    monkeypatch.setattr(PasswordHasher, "verify", watched)
    yield seen
    seen.release.set()


async def fail(http, company, times, username="dana"):
    guesses = (attempt(http, company.id, username, "wrong") for _ in range(times))
    for response in await asyncio.gather(*guesses):
        refused(response, 401, "invalid_login")


async def test_every_refusal_has_one_body_and_costs_one_hash(company, http, dana, verifications):
    revoked = await company.key("erin")
    for username, key in {"dana": dana, "locked": dana, "revoked": revoked}.items():
        await create_account(company, key, username)
    disabled = await create_account(company, dana, "disabled")
    await company.admin.ok(f"/login-accounts/{disabled['id']}/disable", expected_revision=1)
    await company.admin.ok(f"/credentials/{revoked.credential['id']}/revoke", expected_revision=1)
    await fail(http, company, 5, "locked")
    verifications.hashes.clear()

    responses = [
        await attempt(http, f"{company.id}-corp"),
        await attempt(http, company.id, password="wrong"),
        await attempt(http, company.id, password=""),
        *[await attempt(http, company.id, name) for name in ("Dana", "locked", "revoked")],
        await attempt(http, company.id, "disabled"),
    ]

    refused(responses[0], 401, "invalid_login")
    assert len({response.content for response in responses}) == 1
    costs = [extract_parameters(each) for each in verifications.hashes]
    assert costs == [costs[1]] * len(responses)


async def test_an_invalid_name_or_an_overlong_password_is_400(company, http):
    refused(await attempt(http, "a\x00"), 400, naming="tenant_id")
    refused(await attempt(http, company.id, " "), 400, naming="username")
    refused(await attempt(http, company.id, password="x" * 1025), 400, naming="password")


async def test_a_success_resets_the_count(company, replica, account):
    for _ in range(2):
        http = await replica()
        await fail(http, company, 4)
        await log_in(http, company)


async def test_the_fifth_failure_locks_for_5_minutes_and_no_try_extends_it(
    company, replica, account, monkeypatch
):
    start = now_millis()

    async def at(millis):
        monkeypatch.setattr("app.store.write.now_millis", lambda: start + millis)
        return await replica()

    await fail(await at(0), company, 5)
    http = await at(299_999)
    await fail(http, company, 5)
    refused(await attempt(http, company.id), 401, "invalid_login")

    http = await at(300_000)
    await fail(http, company, 4)
    await log_in(http, company)


async def test_a_password_change_lifts_the_lock(company, http, account):
    await fail(http, company, 5)

    path = f"/login-accounts/{account['id']}/password"
    await company.admin.ok(path, expected_revision=1, password=PASSWORD)

    await log_in(http, company)


async def test_20_concurrent_guesses_cannot_slip_past_the_lockout(
    company, replica, account, verifications
):
    own, *others = [await replica() for _ in range(5)]
    verifications.held_password = PASSWORD
    right = asyncio.create_task(attempt(own, company.id))
    await verifications.wait_for(1)  # It began while the account was still open.

    await asyncio.gather(*(fail(http, company, 5) for http in others))
    verifications.release.set()

    refused(await right, 401, "invalid_login")
    (lockout,) = await company.rows(LOCKOUTS)
    assert lockout.failures == 0
    assert lockout.locked_until > now_millis()
    assert await company.rows(LOGIN_SESSIONS) == []


async def test_exactly_five_failures_at_once_on_five_replicas_lock(
    company, replica, account, verifications
):
    replicas = [await replica() for _ in range(5)]

    # They gather behind the company's gate, and so reach the count together when it opens.
    async with company.store.write_alone(None):
        failures = asyncio.gather(*(fail(http, company, 1) for http in replicas))
        await verifications.wait_for(5, finished=True)
        await asyncio.sleep(0.2)
    await failures

    refused(await attempt(replicas[0], company.id), 401, "invalid_login")


async def test_a_password_that_changes_during_a_login_opens_nothing(
    company, http, account, verifications
):
    verifications.held_password = PASSWORD
    login = asyncio.create_task(attempt(http, company.id))
    await verifications.wait_for(1)

    path = f"/login-accounts/{account['id']}/password"
    await company.admin.ok(path, expected_revision=1, password="slow-heron-kettle")
    verifications.release.set()

    refused(await login, 401, "invalid_login")


async def test_good_logins_are_not_throttled(company, http, account):
    for _ in range(2):
        for response in await asyncio.gather(*(attempt(http, company.id) for _ in range(10))):
            succeeded(response)


@pytest.mark.parametrize("username", ["dana", "nobody"])
async def test_the_ninth_failure_for_a_username_is_throttled_known_or_not(
    company, other_company, http, account, username
):
    await fail(http, company, 8, username)

    refused(await attempt(http, company.id, username), 429, "login_rate_limited", naming="username")
    refused(await attempt(http, company.id, "erin"), 401)
    refused(await attempt(http, other_company.id, username), 401)


async def test_a_stranger_locks_out_only_their_own_address(company, client_at, account):
    stranger = client_at("192.0.2.1")
    await fail(stranger, company, 5)

    await log_in(client_at("192.0.2.2"), company)

    refused(await attempt(stranger, company.id), 401, "invalid_login")
    await fail(stranger, company, 2)
    refused(await attempt(stranger, company.id), 429)
    await log_in(client_at("192.0.2.2"), company)
    assert "192.0.2" not in repr(await company.dump())


@pytest.mark.parametrize(
    ("first", "second"), [("2001:db8::1", "2001:db8::2"), ("::ffff:192.0.2.1", "192.0.2.1")]
)
async def test_another_address_of_one_subscriber_gains_no_guess(
    company, client_at, account, first, second
):
    await fail(client_at(first), company, 5)

    refused(await attempt(client_at(second), company.id), 401)
    for elsewhere in ("2001:db8:1::1", "::ffff:192.0.2.2"):
        await log_in(client_at(elsewhere), company)


async def test_a_client_that_logged_in_before_is_told_from_a_stranger_at_its_address(
    company, client_at, dana, account
):
    await create_account(company, dana, "mallory")
    person, stranger = client_at("192.0.2.1"), client_at("192.0.2.1")
    await log_in(person, company)
    await log_in(stranger, company, "mallory")

    await fail(stranger, company, 8)

    refused(await attempt(stranger, company.id), 429)
    await log_in(person, company)
    await fail(person, company, 5)
    refused(await attempt(person, company.id), 401)


async def test_a_crowd_of_addresses_gets_one_guess_each_and_locks_nobody_else_out(
    company, client_at, account, monkeypatch
):
    start = now_millis()
    monkeypatch.setattr("app.store.write.now_millis", lambda: start)
    crowd = [client_at(f"192.0.2.{nth}") for nth in range(10)]
    for guesser in crowd:
        await fail(guesser, company, 1)

    await log_in(client_at("198.51.100.1"), company)
    monkeypatch.setattr("app.store.write.now_millis", lambda: start + 599_999)
    refused(await attempt(crowd[-1], company.id), 401)

    monkeypatch.setattr("app.store.write.now_millis", lambda: start + 3_600_000)
    await log_in(crowd[-1], company)
    assert await company.rows(LOCKOUTS) == []


@pytest.mark.sqlite
@pytest.mark.parametrize(("proxies", "status"), [(None, 429), ("127.0.0.1", 401)])
async def test_an_address_has_120_failures_and_only_a_trusted_proxy_forwards_one(
    deployment, serve, proxies, status
):
    http = (await serve(deployment.configured(trusted_proxies=proxies))).http

    async def forwarded(address, username):
        return await attempt(http, "absent", username, headers={"X-Forwarded-For": address})

    for batch in range(7):
        await asyncio.gather(*(forwarded("192.0.2.1", f"{batch}-{nth}") for nth in range(17)))
    refused(await forwarded("192.0.2.1", "two"), 401)

    refused(await forwarded("192.0.2.1", "three"), 429, naming="address")
    refused(await forwarded("192.0.2.2", "three"), status)


def test_a_window_lasts_60_seconds_from_its_first_failure():
    counter, admitted = FailureCounter(2), []

    for now in (0, 30, 59.9, 60, 61, 62):
        admitted.append(counter.admits("dana", now))
        counter.count("dana", now)

    assert admitted == [True, True, False, True, True, False]


def test_the_throttle_has_bounded_memory():
    counter = FailureCounter(1, max_keys=100)

    for key in range(1000):
        counter.count(key, 0)

    assert len(counter) == 100
    assert not counter.admits(999, 1)
    assert counter.admits(999, 60)
    assert len(counter) == 0


@pytest.mark.sqlite
async def test_logins_past_the_queue_are_busy_and_other_requests_go_on(
    company, http, verifications
):
    verifications.held_password = PASSWORD
    admitted = THREADS + MAX_WAITING
    logins = [asyncio.create_task(attempt(http, company.id, f"u{n}")) for n in range(admitted + 1)]

    refused(await next(asyncio.as_completed(logins)), 503, "login_busy")
    await company.admin.through(http).ok("/company/learning/query", query={"kind": "tool_artifact"})
    verifications.release.set()

    statuses = [response.status_code for response in await asyncio.gather(*logins)]
    assert sorted(statuses) == [401] * admitted + [503]
    refused(await attempt(http, company.id), 401)
