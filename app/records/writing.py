"""Writing records, and the replay rule that their kinds share."""

from typing import Any

from app.core.digest import same
from app.core.errors import IdempotencyConflict
from app.records.kind import Address, Found, kinds_of
from app.store import Chain, Edit, Write
from app.store.ledger.rows import Facts


async def record(
    write: Write, address: Address[Any], *edits: Edit, facts: Facts | None = None
) -> None:
    """Makes edits within the address's space, as one ledger row named for its kind."""
    resource = address
    if address.parent_id is not None:
        parent = kinds_of(write.schema)[address.kind.parents[0]]
        resource = parent.at(address.space, address.parent_id)
    facts = {**(facts or {}), "resource": resource.key.hex()}
    await write.append(Chain.of_space(address.space), address.kind.name, *edits, facts=facts)


def resource_key_in(facts: Facts) -> bytes | None:
    """The key of the resource that a ledger row wrote, or wrote evidence of."""
    try:
        return bytes.fromhex(str(facts["resource"]))
    except (KeyError, ValueError):
        return None


def require_replay(known: Found[Any], stored: object, given: object, field: str) -> None:
    """Refuses a request that reuses the id of a `known` record and is not what was `stored`."""
    if not same(stored, given):
        raise IdempotencyConflict(
            f"{field}: this id already names a different {known.kind.name}; "
            "repeat the first request exactly, or choose another id"
        )
