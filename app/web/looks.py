"""Recording that an administrator was shown personal content."""

from app.store import COMPANY_CHAIN
from app.store.ledger.facts import about
from app.web.caller import Caller


async def record_look(
    caller: Caller,
    action: str,
    *,
    user_id: str | None = None,
    project_id: str | None = None,
    agent_id: str | None = None,
    **references: str | None,
) -> None:
    """Call it outside any transaction and before answering, so that no look goes unrecorded.

    The `references` are opaque ids. It lies on the company's chain: on the person's, it would
    make a chain for a name that was only asked about, and outdate the plan of their forget.
    """
    async with caller.company.write(caller.actor.credential_id, COMPANY_CHAIN) as write:
        whom = about(write, user_id=user_id, project_id=project_id, agent_id=agent_id)
        named = {name: id for name, id in references.items() if id}
        await write.append(COMPANY_CHAIN, action, facts={**whom, **named})
