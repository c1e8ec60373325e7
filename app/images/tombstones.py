"""The tombstone file: gathering its entries from the database, signing it and reading it back."""

import hmac
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa
from pydantic import ValidationError

from app.core.errors import LedgerError
from app.erasure.tables import REDACTIONS
from app.identity.tables import ACCOUNTS, CREDENTIALS
from app.images.files import explaining
from app.images.schemas import TombstoneEntries, TombstoneFile
from app.store import Chained, Company, Reader, Statement
from app.store.tables import TOMBSTONES
from app.store.tree.checkpoints import decode_note

MAX_FILE_BYTES = 256 * 2**20

_BATCH = 2000
_FORMAT = TombstoneFile.model_fields["format"].default
_FORGOTTEN = Statement(sa.select(TOMBSTONES.c.hash).where(TOMBSTONES.of_company))
_REDACTED = Statement(
    sa.select(REDACTIONS.c.target, REDACTIONS.c.erased_id).where(REDACTIONS.of_company)
)


class BadTombstones(LedgerError):
    """A file is not the company's tombstone file as it was written."""


def key_id_of(company: Company) -> str:
    return company.derive_key("key-id")[:8].hex()


async def gather(reader: Reader) -> TombstoneEntries:
    """Unchecked rows: damage must not stand in the way of recording an erasure."""
    forgotten: list[str] = []
    async for rows in reader.stream(_FORGOTTEN, _BATCH):
        forgotten += [str(tombstone) for (tombstone,) in rows]
    changes: list[str] = []
    messages: list[str] = []
    async for rows in reader.stream(_REDACTED, _BATCH):
        for target, erased_id in rows:
            (changes if target == "change" else messages).append(str(erased_id))
    credentials, revoked = await _revisions(reader, CREDENTIALS, "revoked_at_millis")
    accounts, disabled = await _revisions(reader, ACCOUNTS, "disabled_at_millis")
    return TombstoneEntries(
        forgotten=forgotten,
        redacted_changes=changes,
        redacted_messages=messages,
        credential_revisions=credentials,
        account_revisions=accounts,
        ended=revoked + disabled,
    )


async def intact_rows(reader: Reader, table: Chained[Any]) -> AsyncIterator[Any]:
    """A damaged credential or account lets nobody in, so there is nothing to do about it."""
    async for rows in reader.stream(table.all_rows, table.batch):
        for values in rows:
            if table.is_intact(reader.company_id, values):
                yield table.load(values)


def merged(*parts: TombstoneEntries) -> TombstoneEntries:
    """All that any of the parts holds, in order."""
    return TombstoneEntries(
        forgotten=_union(*(part.forgotten for part in parts)),
        redacted_changes=_union(*(part.redacted_changes for part in parts)),
        redacted_messages=_union(*(part.redacted_messages for part in parts)),
        credential_revisions=_latest(*(part.credential_revisions for part in parts)),
        account_revisions=_latest(*(part.account_revisions for part in parts)),
        ended=_union(*(part.ended for part in parts)),
    )


def signed(company: Company, entries: TombstoneEntries) -> TombstoneFile:
    # Over the values and not the file's bytes, which a client may save with other spacing.
    covered = orjson.dumps([company.id, entries.model_dump()], option=orjson.OPT_SORT_KEYS)
    return TombstoneFile(
        company_id=company.id,
        key_id=key_id_of(company),
        tombstones=entries,
        signature=hmac.digest(company.derive_key("tombstone-file"), covered, "sha256").hex(),
    )


def read_file(company: Company, path: Path) -> TombstoneEntries:
    with explaining(f"read the tombstone file {path}"), path.open("rb") as file:
        saved = file.read(MAX_FILE_BYTES + 1)
    try:
        return _open(company, saved)
    except BadTombstones as fault:
        raise BadTombstones(f"{path} {fault.message}") from None


def _open(company: Company, saved: bytes) -> TombstoneEntries:
    file = _parse(saved)
    if file.company_id != company.id:
        raise BadTombstones(f"belongs to the company {file.company_id[:256]!r}, not {company.id!r}")
    if file.key_id != key_id_of(company):
        raise BadTombstones(f"belongs to another company that has or had the name {company.id!r}")
    expected = signed(company, file.tombstones).signature
    if not hmac.compare_digest(file.signature.encode(), expected.encode()):
        raise BadTombstones("was altered: its signature does not match")
    return file.tombstones


def _parse(saved: bytes) -> TombstoneFile:
    if len(saved) > MAX_FILE_BYTES:
        raise BadTombstones(f"is not a tombstone file: it has over {MAX_FILE_BYTES >> 20} MiB")
    if not saved:
        raise BadTombstones("is empty")
    try:
        document = orjson.loads(decode_note(saved).removeprefix("\ufeff"))
    except ValueError:
        raise BadTombstones("is truncated, or is not a tombstone file") from None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise BadTombstones("is not a tombstone file; GET /api/v1/company/tombstones gives one")
    version = document.get("contract_version")
    if isinstance(version, int) and version > 1:
        raise BadTombstones(f"has the newer format {version}; upgrade learning-ledger")
    try:
        return TombstoneFile.model_validate(document)
    except ValidationError:
        raise BadTombstones("was altered: it does not have a tombstone file's members") from None


async def _revisions(
    reader: Reader, table: Chained[Any], ended_at: str
) -> tuple[dict[str, int], list[str]]:
    revisions, ended = {}, []
    async for row in intact_rows(reader, table):
        body = orjson.loads(row.body)
        if body["revision"] > 1:
            revisions[row.id] = body["revision"]
        if body[ended_at] is not None:
            ended.append(row.id)
    return revisions, ended


def _union(*parts: list[str]) -> list[str]:
    return sorted(set[str]().union(*parts))


def _latest(*parts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(entry for part in parts for entry in part.items()))
