"""Keeping receipts: each is signed, lies on the company's chain, and names nobody forgotten."""

import hmac
from collections.abc import Iterable, Mapping
from contextlib import suppress

import sqlalchemy as sa

from app.core.digest import encode
from app.core.errors import StorageInconsistency
from app.core.text import fold
from app.erasure.masking import forgotten_in, masked, names_in, without_names
from app.erasure.schemas import ErasureActor, ErasureReceipt, ErasureRetained, ReceiptType
from app.erasure.signatures import BadReceipt, require_signed, signature_of
from app.erasure.tables import RECEIPTS, ReceiptRow
from app.store import COMPANY_CHAIN, LIMIT, Company, Reader, Retained, Statement, Write
from app.store.tree.sealing import signer_of, verifier_key_of

NO_TARGET = "0" * 64
"""That of a run of retention."""

_KEPT = "receipt"
_MASKED = "receipt_masked"
_AFTER_EVERY_ID = "g"

_NEWEST = (
    RECEIPTS.select()
    .where(RECEIPTS.c.id < sa.bindparam("before"))
    .order_by(RECEIPTS.c.id.desc())
    .limit(LIMIT)
)
_NEWEST_OF_TARGET = _NEWEST.where(RECEIPTS.c.target == sa.bindparam("target"))
_ALL = Statement(_NEWEST)
_OF_TARGET = Statement(_NEWEST_OF_TARGET)
_OF_ERASURE = Statement(
    _NEWEST_OF_TARGET.where(
        RECEIPTS.c.tombstone.is_not_distinct_from(sa.bindparam("tombstone", type_=sa.Text()))
    )
)
_HAS_NAMES = RECEIPTS.select().where(RECEIPTS.c.names.is_not(None))
_WITH_NAMES = Statement(_HAS_NAMES)
_NAMING = Statement(
    _HAS_NAMES.where(
        sa.func.replace(RECEIPTS.c.names, sa.bindparam("name", type_=sa.Text()), "")
        != RECEIPTS.c.names
    )
)
_OF_TARGETED = Statement(RECEIPTS.select().where(RECEIPTS.c.target != sa.bindparam("none")))
_IDS = Statement(sa.select(RECEIPTS.c.id).where(RECEIPTS.of_company))


def target_digest(company: Company, *target: object) -> str:
    return hmac.digest(company.derive_key("receipt-targets"), encode(target), "sha256").hex()


def draft(
    write: Write,
    type: ReceiptType,
    target: str,
    deleted: Mapping[str, int],
    retained: Iterable[Retained],
) -> ErasureReceipt:
    """The receipt as a dry run shows it."""
    return ErasureReceipt(
        id=None,
        type=type,
        company_id=write.company_id,
        actor=ErasureActor(credential_id=write.credential_id, account_id=write.account_id),
        created_at_millis=write.now,
        target=target,
        tombstone=None,
        dry_run=True,
        deleted=dict(deleted),
        ledger_row_id=None,
        forgotten_at_millis=None,
        retained=[
            ErasureRetained(what=each.what, count=each.count, ids=[*each.ids], reason=each.reason)
            for each in retained
        ],
        signature=None,
    )


def signed(company: Company, receipt: ErasureReceipt) -> ErasureReceipt:
    return receipt.replace(signature=signature_of(signer_of(company), receipt.model_dump()))


async def keep(
    write: Write, company: Company, receipt: ErasureReceipt, project_id: str | None
) -> ErasureReceipt:
    """Gives it an id and a signature, and masks those forgotten in this project or in all."""
    receipt = masked(receipt, await forgotten_in(write, company, receipt, project_id))
    row_id = await write.next_id(COMPANY_CHAIN)
    receipt = signed(company, receipt.replace(id=row_id))
    await write.append(COMPANY_CHAIN, _KEPT, RECEIPTS.insert(_row(receipt)), row_id=row_id)
    return receipt


async def newest(
    reader: Reader, target: str | None, *, before: str | None, limit: int
) -> list[ErasureReceipt]:
    statement = _ALL if target is None else _OF_TARGET
    rows = await reader.rows(
        RECEIPTS, statement, target=target, before=before or _AFTER_EVERY_ID, limit=limit
    )
    return [ErasureReceipt.from_stored(row.body) for row in rows]


async def earlier(reader: Reader, receipt: ErasureReceipt) -> ErasureReceipt | None:
    """The newest that was kept of the same erasure."""
    same = {"target": receipt.target, "tombstone": receipt.tombstone}
    with suppress(StorageInconsistency):  # Damage must not stand in the way of an erasure.
        for row in await reader.rows(
            RECEIPTS, _OF_ERASURE, **same, before=_AFTER_EVERY_ID, limit=1
        ):
            return ErasureReceipt.from_stored(row.body)
    return None


async def mask_in_kept(write: Write, company: Company, user_id: str) -> None:
    """Takes a newly forgotten person's name out of the receipts of earlier erasures."""
    for row in [row async for row in write.intact(RECEIPTS, _NAMING, name=fold(user_id))]:
        await _mask(write, company, row, [user_id])


async def portable_receipts(reader: Reader) -> dict[str, str]:
    """By id, for a signed file that outlives a restore. These texts never change.

    Retention's are left out: it can leave one at each heartbeat, and the file only grows.
    """
    return {
        row.id: encode(
            without_names(ErasureReceipt.from_stored(row.body)).replace(signature=None)
        ).decode()
        async for row in reader.intact(RECEIPTS, _OF_TARGETED, none=NO_TARGET)
    }


async def restore_receipts(write: Write, company: Company, portable: Mapping[str, str]) -> int:
    """Keeps those that are missing, and counts them. Call it after the restore's forgets."""
    missing = set(portable)
    async for rows in write.stream(_IDS, RECEIPTS.batch):
        missing.difference_update(id for (id,) in rows)
    if not missing:
        return 0
    for row in [row async for row in write.intact(RECEIPTS, _WITH_NAMES)]:
        receipt = ErasureReceipt.from_stored(row.body)
        await _mask(write, company, row, await forgotten_in(write, company, receipt, None))
    for id in sorted(missing):
        receipt = signed(company, ErasureReceipt.from_stored(portable[id].encode()))
        await write.append(COMPANY_CHAIN, _KEPT, RECEIPTS.insert(_row(receipt)))
    return len(missing)


async def _mask(write: Write, company: Company, row: ReceiptRow, user_ids: Iterable[str]) -> None:
    old = ErasureReceipt.from_stored(row.body)
    new = masked(old, user_ids)
    if new == old:
        return
    # A row that was forged in the database must not gain a signature here.
    with suppress(BadReceipt):
        require_signed(verifier_key_of(company), old.model_dump())
        new = signed(company, new)
    await write.append(COMPANY_CHAIN, _MASKED, RECEIPTS.replace(row, _row(new)))


def _row(receipt: ErasureReceipt) -> ReceiptRow:
    assert receipt.id is not None
    names = fold("\n".join(names_in(receipt))).replace("\x00", "")
    return ReceiptRow(receipt.id, receipt.target, receipt.tombstone, names or None, encode(receipt))
