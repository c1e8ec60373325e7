"""Writing records through the API, in batches, and only where the ledger has nothing as new."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from app.importing.records import MAX_BYTES, Record, Refusal
from learning_ledger import Ledger
from learning_ledger.errors import (
    Forbidden,
    InvalidRequest,
    LearningFrozen,
    RevisionConflict,
    UserForgotten,
)
from learning_ledger.models import ScopeInputDict, ValueItem, ValueWriteDict

_MOST_AT_ONCE = 100
_CAPABILITIES = ("learner_host", "memory_read", "memory_write", "memory_review")

_FROZEN = "a freeze covers it"
_SUPERSEDED = "the ledger holds another value for it, which is not older"


class Accepted(StrEnum):
    IMPORTED = "imported"
    UNCHANGED = "unchanged"


Outcome = Accepted | Refusal


class Sender:
    def __init__(self, ledger: Ledger, project_id: str, agent_id: str, *, dry_run: bool) -> None:
        self._ledger = ledger
        self._scope = ScopeInputDict(project_id=project_id, agent_id=agent_id, visibility="shared")
        self._dry_run = dry_run

    def require_capabilities(self) -> None:
        """Without `memory_review`, every record would only wait for someone to keep it."""
        held = self._ledger.identity.read().credential.spec.capabilities
        if missing := [name for name in _CAPABILITIES if name not in held]:
            raise Forbidden(
                f"nothing was imported: LEDGER_TOKEN lacks {', '.join(missing)}; "
                "use a key from `learning-ledger key issue --framework`"
            )

    def send(self, records: Iterable[Record | Refusal]) -> Iterator[Outcome]:
        """One outcome for each record of the file."""
        batch: list[Record] = []
        size = 0
        for record in records:
            if isinstance(record, Refusal):
                yield record
                continue
            is_full = len(batch) == _MOST_AT_ONCE or size + record.size > MAX_BYTES
            if batch and (is_full or record.user_id != batch[0].user_id):
                yield from self._send_batch(batch)
                batch, size = [], 0
            batch.append(record)
            size += record.size
        if batch:
            yield from self._send_batch(batch)

    def _send_batch(self, batch: list[Record]) -> list[Outcome]:
        try:
            return self._send_whole(batch)
        except UserForgotten:
            return _refusals(batch, "its user was forgotten")
        except LearningFrozen:
            return _refusals(batch, _FROZEN)
        except (InvalidRequest, RevisionConflict) as failure:
            if len(batch) == 1:
                return _refusals(batch, failure.message)
        # A batch is all or none, so halve it until the record at fault stands alone.
        half = len(batch) // 2
        return self._send_batch(batch[:half]) + self._send_batch(batch[half:])

    def _send_whole(self, batch: list[Record]) -> list[Outcome]:
        values, user_id = self._ledger.values, batch[0].user_id
        stored = values.read(
            scope=self._scope,
            user_id=user_id,
            refs=[{"namespace": r.write["namespace"], "key": r.write["key"]} for r in batch],
        )
        outcomes: list[Outcome] = []
        writes: list[ValueWriteDict] = []
        for record, item in zip(batch, stored.items, strict=True):
            if item is not None and not _is_newer(record, item):
                same = record.has_value(item.value)
                outcomes += _accepted(record) if same else _refusals([record], _SUPERSEDED)
            elif stored.mode != "on":
                outcomes += _refusals([record], _FROZEN)
            else:
                # The agent may be at work, and what it writes meanwhile must not be lost.
                writes.append({**record.write, "expected_version": item.version if item else 0})
                outcomes += _accepted(record, Accepted.IMPORTED)
        if writes and not self._dry_run:
            values.write(scope=self._scope, user_id=user_id, writes=writes, keep=True)
        return outcomes


def _is_newer(record: Record, item: ValueItem) -> bool:
    updated = record.write["updated_at_millis"]
    return updated is not None and updated > item.updated_at_millis


def _accepted(record: Record, how: Accepted = Accepted.UNCHANGED) -> list[Outcome]:
    return [how, *(Accepted.UNCHANGED for _ in record.repeats)]


def _refusals(records: list[Record], cause: str) -> list[Outcome]:
    return [
        Refusal(number, record.write["key"], cause)
        for record in records
        for number in (record.number, *record.repeats)
    ]
