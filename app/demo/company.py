"""The company that `serve --demo` fills: through the API, as agents would have."""

import httpx

from app.core.errors import InvalidState, SetupError
from app.core.settings import Settings
from app.demo import (
    conversations,
    development,
    experiences,
    frameworks,
    incident,
    learners,
    notes,
    procedures,
    registry,
    snapshots,
)
from app.demo.login import create_login
from app.identity.credentials import bootstrap_again, create_company
from app.main import create_app
from app.store import Store
from learning_ledger import AsyncLedger
from learning_ledger.errors import Refused

COMPANY = "demo"
SUBJECT = "demo-admin"

# Each part may use what those before it wrote.
_PARTS = (
    registry,
    development,
    experiences,
    procedures,
    learners,
    notes,
    conversations,
    frameworks,
    incident,
    snapshots,
)


async def open_demo(settings: Settings, store: Store, url: str) -> str:
    """Fills the company unless it exists, and says how to get in."""
    try:
        secret, is_new = (await create_company(store, COMPANY, SUBJECT)).secret, True
    except InvalidState:
        # The first key was shown once and is not stored, so each later start issues another.
        secret, is_new = (
            (await bootstrap_again(await store.company(COMPANY), SUBJECT)).secret,
            False,
        )
    app = create_app(settings, store)
    async with (
        app.router.lifespan_context(app),
        httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://demo") as http,
    ):
        admin = AsyncLedger(token=secret, retries=0, http_client=http)
        try:
            if is_new:
                await _fill(store, admin)
            username, password = await create_login(admin)
        except Refused as refusal:
            raise SetupError(f"a request of the demo was refused: {refusal}") from None
    return _greeting(url, secret, username, password)


async def _fill(store: Store, admin: AsyncLedger) -> None:
    try:
        for part in _PARTS:
            await part.fill(admin)
    except BaseException:
        # Or the next start would take a half-filled company for a finished one.
        await store.delete_company(COMPANY)
        raise


def _greeting(url: str, secret: str, username: str, password: str) -> str:
    return f"""\
The company "{COMPANY}" is ready. Its administrator key:

  export LEDGER_TOKEN={secret}

See what its agents retained:

  curl -s {url}/api/v1/company/learning/query \\
    -H 'Authorization: Bearer {secret}' \\
    -H 'Content-Type: application/json' \\
    -d '{{"contract_version":1,"query":{{"kind":"procedure"}}}}'

Or open the console at {url}/console
and log in to company {COMPANY} as {username} with the password {password}

API reference: {url}/docs
"""
