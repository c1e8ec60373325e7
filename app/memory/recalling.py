"""Recalling one sort of document."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any

import orjson

from app.memory.documents import DOCUMENTS, Document, DocumentTable, documents_with_ids
from app.search.sources import Address, Asking, Entry, Shown, Source, View
from app.store import Chain, Learner, Reader


def recalled(
    table: DocumentTable,
    *,
    texts: Callable[[Document, Any], Iterable[str]],
    ref: Callable[[Document, Any], Mapping[str, object]],
    shown: Callable[[Any], str] | None = None,
    at: Callable[[Document, Any], int] = lambda row, _: row.updated_at,
    readable: Callable[[Reader, Learner, list[str]], Awaitable[list[Document]]] | None = None,
    views: Callable[[Reader, Asking], Awaitable[Sequence[View]]] | None = None,
) -> Source:
    """A document is found by its `texts`, and by default `shown` as them. Each takes its body.

    `readable` finds an owner's documents by their ids, if not all that exist may be read.
    """

    def entry(row: Document) -> Entry | None:
        if row.table_name != table:
            return None
        body = orjson.loads(row.body)
        text = "\n".join(texts(row, body))
        return Entry(row.id.encode(), 0, at(row, body), text) if text else None

    def present(row: Document) -> Shown:
        body = orjson.loads(row.body)
        return Shown(row, ref(row, body), shown(body) if shown else "\n".join(texts(row, body)))

    async def load(
        reader: Reader, chain: Chain, addresses: Sequence[Address]
    ) -> dict[Address, Shown]:
        ids = [key.decode() for key, _ in addresses]
        if readable:
            rows = await readable(reader, chain.learner, ids)
        else:
            rows = await documents_with_ids(reader, table, chain.learner, ids)
        return {(row.id.encode(), 0): present(row) for row in rows}

    return Source(table, DOCUMENTS, entry=entry, load=load, views=views)
