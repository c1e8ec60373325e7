"""A document's versions, and which of them may carry on the words of which."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.digest import encode
from app.learners.queries import changes_by_id
from app.memory.tables import CHANGES, ChangeRow
from app.store import LIMIT, OneOf, Reader, Statement
from app.store.batching import in_batches
from app.store.ledger.rows import LEDGER

ABSENT = b""

_BODIES_AT_ONCE = 20
_MOST_SOUGHT = 50
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|[\n。！？]")  # noqa: RUF001

_TO_DOCUMENT = Statement(
    sa.select(CHANGES.c.id)
    .where(
        CHANGES.of_company,
        *(CHANGES.c[name] == sa.bindparam(name) for name in ("chain", "kind", "subject")),
    )
    .limit(LIMIT)
)
_VERDICTS = Statement(
    sa.select(LEDGER.c.seq, LEDGER.c.candidate_id, LEDGER.c.verdict, LEDGER.c.created_at).where(
        LEDGER.of_company,
        LEDGER.c.candidate_id.is_not(None),
        OneOf(LEDGER.c.candidate_id, "ids"),
    )
)


class Subject(NamedTuple):
    """A document, as its changes name it."""

    chain: bytes
    kind: str
    name: str


class Step(NamedTuple):
    """A keep or a revert, which made one version."""

    change_id: str
    position: int
    is_keep: bool
    goes_back: bool
    """Whether it is a revert, a rollback or a containment, none of which writes anything new."""
    old: bytes | None
    new: bytes | None
    """Fingerprints of the bodies that it found and left, or None if those were erased."""


class History:
    """Each version descends from at most one other.

    That is the last one with the same body, so that a revert ends a line and undoing the revert
    resumes it. Failing that it is the one before, unless that was replaced by all new sentences,
    which nobody can tell of a change that is blank.
    """

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.reverted_at: dict[str, int] = {}
        """The position of each change's revert."""
        self._kept: dict[str, int] = {}
        self._heirs: defaultdict[int, list[int]] = defaultdict(list)
        self._last_with: dict[bytes, int] = {}
        self._reached: set[int] = set()
        self._last_is_aged = False

    def add(self, change: ChangeRow, position: int, *, is_keep: bool) -> None:
        index, content = len(self.steps), change.content
        old, new = (content.before, content.after) if is_keep else (content.after, content.before)
        goes_back = not is_keep or change.restores
        if is_keep:
            self._kept[change.id] = index
        else:
            self.reverted_at[change.id] = position
        if change.blank:
            self._add_blank(change, Step(change.id, position, is_keep, goes_back, None, None))
            return
        found, left = _fingerprint(old), _fingerprint(new)
        self._append(change, Step(change.id, position, is_keep, goes_back, found, left))
        self._last_with.setdefault(found, index - 1)
        if new is None:
            return
        if left in self._last_with:
            self._heirs[self._last_with[left]].append(index)
        elif old is not None and not goes_back and (content.patch or _shares(change, old, new)):
            self._heirs[index - 1].append(index)
        self._last_with[left] = index

    def _add_blank(self, change: ChangeRow, step: Step) -> None:
        index = len(self.steps)
        if change.base_version:
            # A revert brings back the version that its change's keep found.
            self._heirs[self._kept.get(change.id, 0) - 1].append(index)
        elif change.aged:  # There was no earlier body for retention to take.
            step = step._replace(old=ABSENT) if step.is_keep else step._replace(new=ABSENT)
        self._append(change, step)

    def _append(self, change: ChangeRow, step: Step) -> None:
        # Retention leaves the document, so this step found what the last one left.
        if self._last_is_aged and self.steps[-1].new is None:
            self.steps[-1] = self.steps[-1]._replace(new=step.old)
        self.steps.append(step)
        self._last_is_aged = change.aged

    def reach_from(self, change_id: str) -> Iterator[Step]:
        """The version that keeping this change made, and its descendants. Each comes only once."""
        waiting = [self._kept[change_id]] if change_id in self._kept else []
        while waiting:
            if (index := waiting.pop()) not in self._reached:
                self._reached.add(index)
                waiting += self._heirs[index]
                yield self.steps[index]


async def applied_to(
    reader: Reader, subject: Subject, *, since: int, most: int
) -> Sequence[tuple[int, str, bool]] | None:
    """In order from that time on, the position and change of each keep or revert, and which it is.

    None if the document has more than `most` changes.
    """
    chain, kind, name = subject
    ids = await reader.fetch(_TO_DOCUMENT, chain=chain, kind=kind, subject=name, limit=most + 1)
    if len(ids) > most:
        return None
    verdicts = []
    for batch in in_batches([id for (id,) in ids]):
        rows = await reader.fetch(_VERDICTS, ids=batch)
        verdicts += [tuple(row) for row in rows if row[2] in ("kept", "reverted")]
    recent = dropwhile(lambda row: row[3] < since, sorted(verdicts))
    return [(position, id, verdict == "kept") for position, id, verdict, _ in recent]


async def history_of(reader: Reader, applied: Sequence[tuple[int, str, bool]]) -> History:
    history = History()
    for start in range(0, len(applied), _BODIES_AT_ONCE):
        batch = applied[start : start + _BODIES_AT_ONCE]
        changes = {row.id: row for row in await changes_by_id(reader, [id for _, id, _ in batch])}
        for position, id, is_keep in batch:
            history.add(changes[id], position, is_keep=is_keep)
    return history


def _fingerprint(body: Any) -> bytes:
    return ABSENT if body is None else hashlib.sha256(encode(body)).digest()


def _shares(change: ChangeRow, old: Any, new: Any) -> bool:
    if change.kind == "value":  # Its namespace and key never differ.
        old, new = old["value"], new["value"]
    earlier, later = dict.fromkeys(_sentences(old)), list(_sentences(new))
    if not earlier.keys().isdisjoint(later):
        return True
    text = "\n".join(later)
    return any(sentence in text for sentence in islice(earlier, _MOST_SOUGHT))


def _sentences(value: Any, name: str = "") -> Iterator[str]:
    """Of all the strings in a JSON value. A number or a truth value counts with its name."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _sentences(member, key)
    elif isinstance(value, list):
        for item in value:
            yield from _sentences(item, name)
    elif isinstance(value, str):
        yield from filter(None, map(str.strip, _SENTENCE_END.split(value.casefold())))
    elif value is not None:
        yield f"{name}={value};"
