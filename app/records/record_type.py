"""Resources and their evidence, of whatever kinds, as one record type."""

from collections.abc import Iterable
from typing import Any

from orjson import Fragment

from app.core.scope import space_of
from app.records.bonds import broken_bonds
from app.records.forgetting import report_shared_records
from app.records.kind import Kind
from app.records.rewriting import RecordRewriting
from app.records.tables import RECORDS, Record
from app.store import Chain, Learner, RecordType


def resource_type(kinds: Iterable[Kind[Any]]) -> RecordType[Record]:
    by_name = {kind.name: kind for kind in kinds}
    rewriting = RecordRewriting(by_name)

    def is_learning(old: Record | None, new: Record) -> bool:
        kind = by_name[new.kind]
        if old or not callable(kind.learning):
            return not old and bool(kind.learning)
        return kind.learning(kind.model.from_stored(new.body))

    return RecordType(
        RECORDS,
        owner=_owner,
        written_at="recorded_at",
        learning=is_learning,
        needs_room=lambda _: True,
        rewriting=rewriting.rules,
        found_as=rewriting.found_as,
        faults=broken_bonds,
        forget_elsewhere=report_shared_records,
        exported=_exported,
        labels=("resources", "evidence"),
        label=lambda record: "evidence" if record.stamp is None else "resources",
    )


def _owner(record: Record) -> Learner | None:
    return Chain.of_space(space_of(record.namespace)).learner if record.namespace else None


def _exported(record: Record) -> object:
    return {
        "kind": record.kind,
        "namespace": record.namespace,
        "id": record.id,
        "status": record.status,
        "record": Fragment(record.body),
    }
