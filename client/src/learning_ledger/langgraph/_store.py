"""`LedgerStore`."""

import asyncio
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from typing import Protocol, TypedDict, TypeVar

from langgraph.store.base import (
    BaseStore,
    GetOp,
    IndexConfig,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
)

from learning_ledger._batches import split
from learning_ledger._ledger import Ledger
from learning_ledger._models.common import ScopeInputDict
from learning_ledger._models.values import ValueItem, ValueRefDict, ValueWriteDict
from learning_ledger._route import invalid
from learning_ledger.errors import Forbidden, LearningFrozen, SetupError
from learning_ledger.langgraph import _operations as operations
from learning_ledger.langgraph._owners import ANY_LABEL, Namespace, Owners, UserOf

_MOST_AT_ONCE = 100
# The service's limit, less what the request around a write takes.
_MOST_BYTES = 2**20 - 8192

Member = TypeVar("Member")


class _Answer(Protocol[Member]):
    items: list[Member]

    @property
    def mode(self) -> str: ...


class _Reach(TypedDict):
    user_id: str | None
    all_users: bool


class LedgerStore(BaseStore):
    """A LangGraph store whose items are one agent's values, for `invoke` and `ainvoke` alike.

    Args:
        ledger: A client with a key from `learning-ledger key issue --framework`.
        user_of: Gives the user whose data a namespace holds, or None for the agent's own. A forget
            reaches only what this gives to its user. Pass None if no namespace is about a person.
        review: Leaves each put and delete pending, without effect until someone keeps it.
            Otherwise the key needs `memory_review`.
        ttl: Its `default_ttl` and `refresh_on_read` apply. The service does the sweeping.
        index: Its `fields` are what a `query` searches by default. The service does the ranking.
    """

    supports_ttl = True

    def __init__(
        self,
        ledger: Ledger,
        *,
        project: str,
        agent: str,
        user_of: UserOf | None,
        review: bool = False,
        ttl: TTLConfig | None = None,
        index: IndexConfig | None = None,
    ) -> None:
        if not isinstance(ledger, Ledger):
            raise SetupError(
                f"LedgerStore takes a Ledger, not {type(ledger).__name__}: with that it serves "
                "both sync and async graphs"
            )
        self._values = ledger.values
        self._scope = ScopeInputDict(project_id=project, agent_id=agent, visibility="shared")
        self._owners = Owners(user_of)
        self._review = review
        self._default_index = (index or {}).get("fields") or None
        self._without_thread = f"store-{uuid.uuid4().hex}"
        self.ttl_config = ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's stores, reads see none of the batch's puts, and the last put wins."""
        ops = list(ops)
        thread = operations.current_thread() or self._without_thread
        # Made first, so that a put which cannot be sent stops the batch before any is.
        writes = self._writes([op for op in ops if isinstance(op, PutOp)])
        stored = self._read([op for op in ops if isinstance(op, GetOp)], thread)
        results: list[Result] = []
        for op in ops:
            match op:
                case GetOp():
                    item = stored[tuple(op.namespace), op.key]
                    results.append(operations.item_of(item) if item else None)
                case SearchOp():
                    results.append(self._search(op, thread))
                case ListNamespacesOp():
                    results.append(self._namespaces(op))
                case PutOp():
                    results.append(None)
                case _:
                    raise invalid(f"{type(op).__name__} is no operation of a store")
        # A refusal of any but the first owner would leave the batch half written.
        for user in list(dict.fromkeys(user for user, _ in writes))[1:]:
            self._require_writable(user)
        for user, part in writes:
            self._write(user, part, thread)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        # An async client would tie the store to one event loop, and leave out a graph's sync nodes.
        return await asyncio.to_thread(self.batch, ops)

    def _writes(self, puts: Sequence[PutOp]) -> list[tuple[str | None, list[ValueWriteDict]]]:
        last = {(operations.checked(put.namespace), put.key): put for put in puts}
        return _requests(
            (self._owners.of_written(namespace), operations.write_of(put, self._default_index))
            for (namespace, _), put in last.items()
        )

    def _require_writable(self, user: str | None) -> None:
        """Raises what a write would for a bad name, a forget or a freeze."""
        with suppress(Forbidden):  # A key that only writes cannot ask.
            page = self._values.namespaces(scope=self._scope, user_id=user, limit=1).page()
            if page.mode != "on":
                raise LearningFrozen(
                    "a freeze covers one of the batch's owners", code="learning_frozen", status=409
                )

    def _write(self, user: str | None, part: list[ValueWriteDict], thread: str) -> None:
        keep = not self._review
        try:
            self._values.write(
                scope=self._scope, user_id=user, writes=part, keep=keep, session_id=thread
            )
        except Forbidden as refusal:
            if "memory_review" in refusal.message:
                refusal.message += "; for writes that wait for review, give LedgerStore review=True"
                refusal.args = (refusal.message,)
            raise

    def _read(
        self, gets: Sequence[GetOp], thread: str
    ) -> dict[tuple[Namespace, str], ValueItem | None]:
        stored = {}
        for renew in {get.refresh_ttl for get in gets}:
            refs = (
                (
                    self._owners.of(operations.checked(get.namespace)),
                    ValueRefDict(namespace=get.namespace, key=get.key),
                )
                for get in gets
                if get.refresh_ttl == renew
            )
            for user, part in _requests(refs):
                answer = self._values.read(
                    scope=self._scope, user_id=user, refs=part, renew=renew, session_id=thread
                )
                for ref, item in zip(part, _items([answer]), strict=True):
                    stored[tuple(ref["namespace"]), ref["key"]] = item
        return stored

    def _search(self, op: SearchOp, thread: str) -> list[SearchItem]:
        found = list(islice(self._candidates(op, thread), *operations.window(op)))
        if op.refresh_ttl:
            # Not by the search itself, which also reads the items that the offset skips.
            expiring = [item for item in found if item.ttl_millis is not None]
            self._read([GetOp(tuple(item.namespace), item.key) for item in expiring], thread)
        return [operations.search_item_of(item) for item in found]

    def _candidates(self, op: SearchOp, thread: str) -> Iterator[ValueItem]:
        """What the query ranks and then the rest: in LangGraph, a query orders and never sifts."""
        prefix = operations.checked(op.namespace_prefix)
        words = operations.query_of(op)
        seen = set()
        for query in (words, None) if words else (None,):
            listing = self._values.search(
                scope=self._scope,
                **self._reach(prefix),
                prefix=prefix,
                filter=op.filter or None,
                query=query,
                limit=_page_size(op),
                session_id=thread,
            )
            for item in _items(listing.pages()):
                address = (*item.namespace, item.key)
                # A person's own key can write under any namespace, even another person's.
                if address not in seen and self._owners.agrees(item.namespace, item.user_id):
                    seen.add(address)
                    yield item

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        start, stop = operations.window(op)
        if (patterns := operations.patterns(op)) is None:
            return []
        prefix, suffix = patterns
        listing = self._values.namespaces(
            scope=self._scope,
            **self._reach(tuple(takewhile(ANY_LABEL.__ne__, prefix))),
            prefix=prefix,
            suffix=suffix,
            max_depth=operations.depth_of(op),
            limit=_page_size(op),
        )
        return [tuple(labels) for labels in islice(_items(listing.pages()), start, stop)]

    def _reach(self, prefix: Namespace) -> _Reach:
        user = self._owners.of_all_below(prefix)
        return _Reach(user_id=user, all_users=user is None and self._owners.user_of is not None)


def _items(answers: Iterable[_Answer[Member]]) -> Iterator[Member]:
    for answer in answers:
        if answer.mode == "off":
            # The service answers as if nothing were stored, which a graph would act on.
            raise LearningFrozen(
                "a freeze has switched this memory off", code="learning_frozen", status=409
            )
        yield from answer.items


def _page_size(op: SearchOp | ListNamespacesOp) -> int:
    return min(op.offset + op.limit, _MOST_AT_ONCE)


def _requests(
    owned: Iterable[tuple[str | None, Member]],
) -> list[tuple[str | None, list[Member]]]:
    """A request is about one owner."""
    by_owner = defaultdict(list)
    for user, member in owned:
        by_owner[user].append(member)
    return [
        (user, part)
        for user, members in by_owner.items()
        for part in split(members, most=_MOST_AT_ONCE, most_bytes=_MOST_BYTES)
    ]
