"""A value is recalled by the fields that its `index` names, or else by its key and all within."""

from collections.abc import Iterator
from typing import Any

import orjson

from app.core.clock import now_millis
from app.memory.documents import DOCUMENTS, Document, place_params, select_with_ids
from app.memory.recalling import recalled
from app.store import Learner, Reader, Statement
from app.values.bodies import Body, dates
from app.values.fields import searched_texts
from app.values.serving import is_served

_SERVED = Statement(
    lambda dialect: select_with_ids(dialect, is_served(DOCUMENTS.c.chain, DOCUMENTS.c.id))
)


async def served_values(reader: Reader, owner: Learner, ids: list[str]) -> list[Document]:
    place = place_params("values", owner)
    return await reader.rows(DOCUMENTS, _SERVED, **place, ids=ids, now=now_millis())


def _texts(_: Document, body: Body) -> list[str]:
    # In {"favourite_colour": "blue"}, the name is what a question will ask for.
    names = [body["key"], *_member_names(body["value"])] if body.get("index") is None else []
    return [*names, *searched_texts(body)]


def _member_names(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _member_names(member)


RECALLED_VALUES = recalled(
    "values",
    texts=_texts,
    ref=lambda _, body: {"namespace": body["namespace"], "key": body["key"]},
    shown=lambda body: orjson.dumps(body["value"]).decode(),
    at=lambda row, body: int(dates(row, body)[1]),
    readable=served_values,
)
