"""Records as the catalog shows them. Plain values and stored bytes: models cost too much."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from orjson import Fragment

from app.catalog.cursors import ScanCursors
from app.catalog.scan import Scan
from app.core.digest import encode
from app.core.scope import parse_space
from app.records.kind import Found
from app.records.reading import related_keys
from app.records.tables import Record

Members = dict[str, object]


def listed(record: Record) -> Members:
    return {
        "title": record.title,
        "status": record.status,
        "revision": record.revision,
        "recorded_at_millis": record.recorded_at,
        **marks(record),
    }


def marks(record: Record) -> Members:
    return {"redacted": True} if record.is_blanked else {}


def entry(record: Record, company_id: str) -> Members:
    scope, owner = _place(record.namespace, company_id)
    resource = {"kind": record.kind, "id": record.id, "scope": scope, "private_subject_id": owner}
    return {"resource": resource, **listed(record)}


def scan_outcome(scan: Scan, cursors: ScanCursors, observed_at: int) -> Members:
    return {
        "next_cursor": None if scan.stop_reason == "exhausted" else cursors.at(scan.position),
        "stop_reason": scan.stop_reason,
        "scanned_records": scan.scanned,
        "scanned_record_bytes": scan.scanned_bytes,
        "observed_at_millis": observed_at,
    }


def details(found: Found[Any], closure: Mapping[bytes, Found[Any]]) -> Members:
    kind = found.kind
    if kind.details is None:
        return {"kind": kind.name, "record": Fragment(found.record.body)}
    members = kind.details(found, [closure[key] for key in related_keys(found)])
    return {"kind": kind.name, "record": {name: Fragment(body) for name, body in members.items()}}


@lru_cache(maxsize=4096)
def _place(namespace: str | None, company_id: str) -> tuple[Fragment | None, str | None]:
    if namespace is None:
        return None, None
    parsed = parse_space(namespace, company_id)
    return Fragment(encode(parsed.scope)), parsed.owner
