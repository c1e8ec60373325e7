"""The company that `serve --demo` fills."""

import httpx

from app.core.errors import InvalidState
from app.core.settings import Settings
from app.demo import conversations, development, experiences, learners, procedures, registry
from app.demo.client import Client
from app.identity.credentials import bootstrap_again, create_company
from app.main import create_app
from app.store import Store

COMPANY = "demo"
SUBJECT = "demo-admin"

# Each part may use what those before it wrote.
_PARTS = (registry, development, experiences, procedures, learners, conversations)


async def open_demo(settings: Settings, store: Store, url: str) -> str:
    """Fills the company unless it exists, and says how to get in."""
    try:
        secret = (await create_company(store, COMPANY, SUBJECT)).secret
    except InvalidState:
        # The first key was shown once and is not stored, so each later start issues another.
        secret = (await bootstrap_again(await store.company(COMPANY), SUBJECT)).secret
    else:
        await _fill(settings, store, secret)
    return _greeting(url, secret)


async def _fill(settings: Settings, store: Store, secret: str) -> None:
    app = create_app(settings, store)
    async with (
        app.router.lifespan_context(app),
        httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://demo") as http,
    ):
        for part in _PARTS:
            await part.fill(Client(http, secret))


def _greeting(url: str, secret: str) -> str:
    return f"""\
The company "{COMPANY}" is ready. Its administrator key:

  export LEDGER_TOKEN={secret}

See what its agents retained:

  curl -s {url}/api/v1/company/learning/query \\
    -H 'Authorization: Bearer {secret}' \\
    -H 'Content-Type: application/json' \\
    -d '{{"contract_version":1,"query":{{"kind":"procedure"}}}}'

API reference: {url}/docs
"""
