"""One page of the places where a text is stored."""

import base64
from typing import Any

import orjson

from app.core.digest import encode
from app.core.marks import Content
from app.core.secret import decrypt, encrypt
from app.core.signing import invalid_cursor
from app.core.sought import MASK, Sought
from app.erasure.find_schemas import ErasureFindItem, ErasureFindRequest, ErasureFindResponse
from app.store import Company, Learner
from app.store.erasure.find import Hit, Position, Search, searched_types

_AROUND = 40


async def find(company: Company, asked: ErasureFindRequest) -> ErasureFindResponse:
    search = Search(Sought(asked.text), asked.owners, asked.limit, asked.max_scanned_records)
    cursors = _Cursors(company, asked)
    start = None if asked.cursor is None else cursors.position(asked.cursor)
    async with company.read() as reader:
        following = await search.run(reader, start)
    return ErasureFindResponse(
        items=[_item(search.sought, hit) for hit in search.hits],
        next_cursor=cursors.at(following) if following else None,
        scanned_records=search.scanned_rows,
    )


def _item(sought: Sought, hit: Hit) -> ErasureFindItem:
    record_type, row, (path, text, mark) = hit
    spans = sought.spans(text)
    start, end = spans[0]
    before, after = text[max(0, start - _AROUND) : start], text[end : end + _AROUND]
    opening, closing = "…" * (start > _AROUND), "…" * (end + _AROUND < len(text))
    key = zip(record_type.table.key, _plain(record_type.table.key_of(row)), strict=True)
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    project_id, agent_id, user_id = record_type.owner(row) or Learner("", "", None)
    return ErasureFindItem(
        type=record_type.label_of(row),
        ref=dict(record_type.found_as(row) if record_type.found_as else key),
        field="".join(steps).removeprefix("."),
        snippet=f"{opening}{before}{text[start:end]}{after}{closing}",
        matched=text[start:end],
        occurrences=len(spans),
        project_id=project_id or None,
        agent_id=agent_id or None,
        user_id=user_id,
        redactable=mark is Content and sought.folded != MASK,
    )


def _plain(key: Any) -> list[Any]:
    return [part.hex() if isinstance(part, bytes) else part for part in key]


class _Cursors:
    """Encrypted, since a key may hold the text. They are not tied to it: that would hash it."""

    def __init__(self, company: Company, asked: ErasureFindRequest) -> None:
        self._key = company.derive_key("find-cursors")
        self._filters = encode(asked.owners).decode()
        self._tables = {each.table.name: each.table for each in searched_types(company.schema)}

    def at(self, position: Position) -> str:
        plain = encode(position._replace(key=_plain(position.key)))
        return _to_text(encrypt(self._key, plain, bound_to=self._filters))

    def position(self, cursor: str) -> Position:
        try:
            encrypted = base64.urlsafe_b64decode(cursor + "==")
        except ValueError:
            raise invalid_cursor("cursor") from None
        plain = decrypt(self._key, encrypted, bound_to=self._filters)
        # The decoder overlooks stray characters and spare bits.
        if plain is None or _to_text(encrypted) != cursor:
            raise invalid_cursor("cursor")
        position = Position(*orjson.loads(plain))
        table = self._tables[position.table]
        key = [
            bytes.fromhex(part) if table.c[name].type.python_type is bytes else part
            for name, part in zip(table.key, position.key, strict=True)
        ]
        return position._replace(key=key)


def _to_text(encrypted: bytes) -> str:
    return base64.urlsafe_b64encode(encrypted).decode().rstrip("=")
