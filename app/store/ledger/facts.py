"""Facts that say whom a ledger row is about, where its chain does not."""

from app.store.ledger.rows import Facts
from app.store.transaction import Reader


def about(
    reader: Reader,
    *,
    user_id: str | None = None,
    project_id: str | None = None,
    agent_id: str | None = None,
) -> Facts:
    """The row may outlive the person, so it holds their keyed hash and not their name."""
    person = user_id and person_pseudonym(reader, user_id)
    facts = {"person": person, "project_id": project_id, "agent_id": agent_id}
    return {name: value for name, value in facts.items() if value}


def person_pseudonym(reader: Reader, user_id: str) -> str:
    return reader.pseudonym(f"person|{user_id}".encode())
