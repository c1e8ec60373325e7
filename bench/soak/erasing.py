"""Messages that redactions and retention erase during the run, in projects of their own."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator

from bench.soak.journal import Account
from bench.soak.projects import BRIEF, PASTED
from tests.support.api import Client

_BRIEF_SECONDS = 2
RULES = [{"type": "messages", "days": _BRIEF_SECONDS / 86_400, "project_id": BRIEF["project_id"]}]


async def misredacted(admin: Client, account: Account) -> AsyncIterator[str]:
    """A paste that raced its secret's redaction may have kept it, and no other may."""
    stored = Counter([text async for text in _texts(admin, PASTED)])
    for id, secret in account.pastes.items():
        whole, masked = stored.pop(f"{id} {secret}", 0), stored.pop(f"{id} [redacted]", 0)
        if whole + masked != 1:
            yield f"the paste {id} is stored {whole + masked} times"
        elif whole and id in account.redacted_pastes:
            yield f"the paste {id} has its secret, which was redacted"
        elif masked and secret == account.secret:
            yield f"the paste {id} lost a secret that was never redacted"
    for text in stored:
        yield f"stored beyond what was acknowledged: {text}"


async def misretained(admin: Client, account: Account) -> AsyncIterator[str]:
    """One that was lost, doubled or revived would put the receipts' count out."""
    await asyncio.sleep(_BRIEF_SECONDS)
    await admin.ok("/company/retention/run")
    async for text in _texts(admin, BRIEF):
        yield f"{text} outlived its retention"
    receipts = await admin.pages("/company/receipts/query", limit=100)
    erased = sum(each["deleted"]["messages"] for each in receipts if each["type"] == "retention")
    if erased != account.brief_messages:
        yield f"retention erased {erased} messages of {account.brief_messages}"


async def messages_in(admin: Client, scope: dict[str, str]) -> AsyncIterator[dict[str, str]]:
    place = {name: scope[name] for name in ("project_id", "agent_id")}
    for listed in await admin.pages("/company/conversations/query", **place, limit=100):
        query = {**place, "thread": listed["thread"], "limit": 200}
        page = {"more": True}
        while page["more"]:
            page = await admin.ok("/company/conversations/read", **query)
            for message in page["messages"]:
                query["after_seq"] = message["seq"]
                yield message


async def _texts(admin: Client, scope: dict[str, str]) -> AsyncIterator[str]:
    async for message in messages_in(admin, scope):
        yield message["text"]
