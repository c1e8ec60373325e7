"""Following an origin through those who were shown it, one depth at a time.

Each version, and each stretch of a session's changes, is visited once. So a circle of agents ends.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from app.core.types import MAX_I64
from app.exposures.tables import EXPOSURES, Exposure
from app.incidents.history import History, Subject, applied_to, history_of
from app.incidents.origins import Origin
from app.incidents.schemas import MOST_CHANGES, MOST_SESSIONS
from app.memory.schemas import ChangeKind, Verdict
from app.memory.tables import CHANGES
from app.store import LIMIT, OneOf, Reader, Statement
from app.store.batching import in_batches

MOST_ROWS = 1_000_000
"""Of exposures and of documents' histories together."""

_ABOVE_EVERY_ID = "~"
# Versions from before the origin cannot carry it. This allows for clocks that disagree.
_CLOCK_MARGIN_MILLIS = 3_600_000


class Session(NamedTuple):
    project_id: str
    agent_id: str
    session_id: str


class Affected(NamedTuple):
    """A change, without its content."""

    id: str
    chain: bytes
    kind: ChangeKind
    subject: str
    verdict: Verdict
    user_id: str | None
    created_at: int

    @property
    def applied_to(self) -> Subject | None:
        took_effect = self.kind != "external" and self.verdict in ("kept", "reverted")
        return Subject(self.chain, self.kind, self.subject) if took_effect else None


class Link(NamedTuple):
    """How a session comes to be in the trace."""

    session: Session
    cause: str | None
    """The change that it was shown, or None for the origin's procedure."""
    depth: int
    shown_at: int


class _Carrier(NamedTuple):
    """A version that may carry an affected change."""

    start: int
    end: int
    """The positions between which an exposure is of this version."""
    cause: str | None


_SESSION = [CHANGES.c[name] for name in Session._fields]
_SHOWINGS = Statement(EXPOSURES.select().where(OneOf(EXPOSURES.c.ref, "refs")).limit(LIMIT))
_LAST_CHANGES = Statement(
    sa.select(*_SESSION, sa.func.max(CHANGES.c.id))
    .where(CHANGES.of_company, OneOf(CHANGES.c.session_id, "names"))
    .group_by(CHANGES.c.session_id, CHANGES.c.project_id, CHANGES.c.agent_id)
)
_STRETCH = Statement(
    sa.select(*(CHANGES.c[name] for name in Affected._fields))
    .where(
        CHANGES.of_company,
        *(column == sa.bindparam(column.name) for column in _SESSION),
        CHANGES.c.id > sa.bindparam("after"),
        CHANGES.c.id <= sa.bindparam("through"),
    )
    .order_by(CHANGES.c.id)
    .limit(LIMIT)
)


@dataclass
class Spread:
    origin: Affected | None
    readers: dict[tuple[Session, str | None], Link] = field(default_factory=dict)
    """By session and user."""
    changes: dict[Affected, Link] = field(default_factory=dict)
    histories: dict[Subject, History] = field(default_factory=dict)
    """Of each document that an affected change was applied to."""
    cut_short: bool = False


async def spread_of(reader: Reader, origin: Origin) -> Spread:
    walk = _Walk(reader, origin)
    with suppress(_TooLarge):
        await walk.run()
    return walk.spread


def _causes(shown: Exposure, carriers: Sequence[_Carrier]) -> list[str | None]:
    return [cause for start, end, cause in carriers if start <= shown.position < end]


class _TooLarge(Exception):
    pass


class _Walk:
    def __init__(self, reader: Reader, origin: Origin) -> None:
        self._reader, self._ref = reader, origin.ref
        self._since = origin.shown.key.at_millis - _CLOCK_MARGIN_MILLIS
        self._rows_left = MOST_ROWS
        self._followed_after: dict[Session, str] = {}
        first = None
        if row := origin.change:
            first = Affected(
                row.id,
                row.anchor.chain,
                row.kind,
                row.subject,
                row.verdict,
                row.user_id,
                row.created_at,
            )
        self.spread = Spread(first, cut_short=True)

    async def run(self) -> None:
        first, depth = self.spread.origin, 1
        carriers = await self._carriers([first]) if first else {self._ref: [_Carrier(0, 1, None)]}
        while carriers:
            stretches = await self._readers(carriers, depth)
            carriers = await self._carriers(await self._proposed(stretches))
            depth += 1
        self.spread.cut_short = False

    async def _carriers(self, changes: Sequence[Affected]) -> dict[str, list[_Carrier]]:
        """The versions that are reached for the first time, by the change that made them."""
        found: dict[str, list[_Carrier]] = {}
        for change in changes:
            if subject := change.applied_to:
                history = await self._history(subject)
                for step in history.reach_from(change.id):
                    end = history.reverted_at.get(step.change_id) if step.is_keep else None
                    carrier = _Carrier(step.position, end or MAX_I64, change.id)
                    found.setdefault(step.change_id, []).append(carrier)
        return found

    async def _history(self, subject: Subject) -> History:
        histories = self.spread.histories
        if subject not in histories:
            applied = await applied_to(
                self._reader, subject, since=self._since, most=self._rows_left
            )
            if applied is None:
                raise _TooLarge
            self._rows_left = max(0, self._rows_left - len(applied))
            histories[subject] = await history_of(self._reader, applied)
        return histories[subject]

    async def _readers(
        self, carriers: Mapping[str, Sequence[_Carrier]], depth: int
    ) -> dict[Session, tuple[str, Link]]:
        """For each session that was shown one, the last of its changes that cannot be affected."""
        stretches: dict[Session, tuple[str, Link]] = {}
        for refs in in_batches(list(carriers)):
            async for rows in self._reader.stream(
                _SHOWINGS, EXPOSURES.batch, refs=refs, limit=self._rows_left + 1
            ):
                self._rows_left -= len(rows)
                if len(self.spread.readers) <= MOST_SESSIONS:
                    for values in rows:
                        shown = EXPOSURES.load_intact(self._reader.company_id, values)
                        for cause in _causes(shown, carriers[shown.ref]):
                            link = self._note_reader(shown, cause, depth)
                            known = stretches.get(link.session)
                            if known is None or shown.after_change < known[0]:
                                stretches[link.session] = shown.after_change, link
            if self._rows_left < 0 or len(self.spread.readers) > MOST_SESSIONS:
                raise _TooLarge
        return stretches

    def _note_reader(self, shown: Exposure, cause: str | None, depth: int) -> Link:
        session = Session(shown.project_id, shown.agent_id, shown.session_id)
        link = Link(session, cause, depth, shown.shown_at)
        known = self.spread.readers.setdefault((session, shown.user_id), link)
        if known.depth == depth and link.shown_at < known.shown_at:
            self.spread.readers[session, shown.user_id] = link
        return link

    async def _proposed(self, stretches: Mapping[Session, tuple[str, Link]]) -> list[Affected]:
        """The changes that are new to the trace."""
        found: list[Affected] = []
        changes = self.spread.changes
        for session, last_id in await self._writers(stretches):
            after, link = stretches[session]
            through = self._followed_after.get(session, _ABOVE_EVERY_ID)
            if after >= min(last_id, through):
                continue
            self._followed_after[session] = after
            rows = await self._reader.fetch(
                _STRETCH, **session._asdict(), after=after, through=through, limit=MOST_CHANGES + 2
            )
            for change in map(Affected._make, rows):
                if change.id == self._ref:
                    continue
                if len(changes) == MOST_CHANGES:
                    raise _TooLarge
                changes[change] = link
                found.append(change)
        return sorted(found)

    async def _writers(self, sessions: Mapping[Session, object]) -> list[tuple[Session, str]]:
        """Most sessions only read, and need no statement of their own."""
        found = []
        for names in in_batches(sorted({session.session_id for session in sessions})):
            for *session, last_id in await self._reader.fetch(_LAST_CHANGES, names=names):
                if Session._make(session) in sessions:
                    found.append((Session._make(session), last_id))
        return found
