"""Writing records, and the replay rule that their kinds share."""

from typing import Any

from app.core.digest import same
from app.core.errors import IdempotencyConflict
from app.records.kind import Address, Found
from app.records.tables import RECORDS
from app.store import Chain, Edit, Write
from app.store.ledger.rows import Facts


async def record(
    write: Write,
    address: Address[Any],
    *edits: Edit,
    of: Found[Any] | None = None,
    facts: Facts | None = None,
) -> None:
    """Makes edits within the address's space, as one ledger row named for its kind.

    Evidence says which resource it is `of`. The row names that by its stamp, since an id can name
    a person.
    """
    assert (of is None) == (address.parent_id is None)
    # A strategy is suspended by revising its procedure alone.
    written = [edit.new for edit in edits if edit.table is RECORDS]
    resource = of.record if of else next((r for r in written if r.key == address.key), written[0])
    facts = {**(facts or {}), "resource": resource.stamp.hex() if resource.stamp else None}
    await write.append(Chain.of_space(address.space), address.kind.name, *edits, facts=facts)


def resource_stamp_in(facts: Facts) -> bytes | None:
    """That of the resource which a ledger row wrote, or wrote evidence of."""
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
