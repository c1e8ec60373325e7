"""The tombstone file: merging its entries, signing it and reading it back."""

import hmac
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import orjson
from pydantic import ValidationError

from app.core.errors import LedgerError, explaining
from app.images.schemas import TombstoneEntries, TombstoneFile
from app.store import Company

MAX_FILE_BYTES = 2**30
FORMAT_VERSION = 2

NO_ENTRIES = TombstoneEntries(
    forgotten=[],
    redacted_changes=[],
    redacted_messages=[],
    credential_revisions={},
    account_revisions={},
    ended=[],
)

_FORMAT = TombstoneFile.model_fields["format"].default


class BadTombstones(LedgerError):
    """A file is not the company's tombstone file as it was written."""


def key_id_of(company: Company) -> str:
    return company.derive_key("key-id")[:8].hex()


def merged(*parts: TombstoneEntries) -> TombstoneEntries:
    """All that any of the parts holds, in order. Of a map's values for one key, the highest."""
    sections: dict[str, object] = {}
    for name, empty in NO_ENTRIES:
        found = [getattr(part, name) for part in parts]
        if isinstance(empty, Mapping):
            sections[name] = dict(sorted(entry for each in found for entry in each.items()))
        else:
            sections[name] = sorted(set[str]().union(*found))
    return NO_ENTRIES.replace(**sections)


def signed(company: Company, entries: TombstoneEntries) -> TombstoneFile:
    return TombstoneFile(
        format_version=FORMAT_VERSION,
        company_id=company.id,
        key_id=key_id_of(company),
        tombstones=entries,
        signature=signature(company, FORMAT_VERSION, entries.model_dump()),
    )


def signature(company: Company, version: int, sections: object) -> str:
    """Over the sections that a file has, so that one added later spoils no earlier file.

    Over their values and not the file's bytes, which a client may save with other spacing.
    """
    covered = [company.id, sections] if version == 1 else [version, company.id, sections]
    text = orjson.dumps(covered, option=orjson.OPT_SORT_KEYS)
    return hmac.digest(company.derive_key("tombstone-file"), text, "sha256").hex()


def read_file(company: Company, path: Path) -> TombstoneEntries:
    with explaining(f"read the tombstone file {path}"), path.open("rb") as file:
        saved = file.read(MAX_FILE_BYTES + 1)
    try:
        return _open(company, _parse(saved))
    except BadTombstones as fault:
        raise BadTombstones(f"{path} {fault.message}") from None


def _parse(saved: bytes) -> dict[str, Any]:
    if len(saved) > MAX_FILE_BYTES:
        raise BadTombstones(f"is not a tombstone file: it has over {MAX_FILE_BYTES >> 20} MiB")
    if not saved:
        raise BadTombstones("is empty")
    try:
        document = json.loads(saved)
    except (ValueError, RecursionError):
        raise BadTombstones(
            "is truncated, or is not a tombstone file (JSON in UTF-8 or UTF-16)"
        ) from None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise BadTombstones("is not a tombstone file; GET /api/v1/company/tombstones gives one")
    return document


def _open(company: Company, document: dict[str, Any]) -> TombstoneEntries:
    version = document.setdefault("format_version", 1)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise BadTombstones(f"has the newer format {version}; upgrade learning-ledger")
    sections = document.get("tombstones")
    try:
        # The sections come after the signature, which tells a later release's from an alteration.
        file = TombstoneFile.model_validate(document | {"tombstones": NO_ENTRIES})
        expected = signature(company, version, sections)
    except (ValidationError, orjson.JSONEncodeError):
        raise BadTombstones("was altered: it does not have a tombstone file's members") from None
    if file.company_id != company.id:
        raise BadTombstones(f"belongs to the company {file.company_id[:256]!r}, not {company.id!r}")
    if file.key_id != key_id_of(company):
        raise BadTombstones(f"belongs to another company that has or had the name {company.id!r}")
    if not hmac.compare_digest(file.signature.encode(errors="replace"), expected.encode()):
        raise BadTombstones("was altered: its signature does not match")
    try:
        return TombstoneEntries.model_validate(sections)
    except ValidationError:
        raise BadTombstones(
            "is from a newer release: it holds what this one cannot apply; upgrade learning-ledger"
        ) from None
