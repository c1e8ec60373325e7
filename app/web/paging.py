"""Keyset paging behind signed cursors."""

import base64
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Annotated, Any, Generic, TypeVar

import orjson

from app.core.signing import PositionSigner, invalid_cursor
from app.core.types import Between, Generated, Model
from app.web.routing import Call

T = TypeVar("T")

# More than a full page of anything but values takes.
PAGE_BYTES = 16 * 2**20

PageLimit = Annotated[int, Between(1, 100)]


class Paging(Model):
    """The fields that a paged request takes beside its own."""

    limit: PageLimit = 25
    cursor: str | None = None
    """The `next_cursor` of the page before, made with the same filters."""


class Paged(Generated, Generic[T]):
    """Subclass it to name the page, as in `class CredentialPage(Paged[Credential])`."""

    items: list[T]
    next_cursor: str | None


class Pager:
    """One request's place in a listing. Cursors hold for one company, listing and set of filters.

    Fetch `fetch_limit` rows after the position `after`, then pass them to `cut`.
    """

    def __init__(self, call: Call, paging: Paging, *listing: object, field: str = "cursor") -> None:
        """`listing` is the listing's name and every filter, the caller's namespace included."""
        key = call.service.store.secret.cursor_key
        company_id = (
            call.caller.company.id if "caller" in call.scope else ""
        )  # The operator has none.
        self._signer = PositionSigner(key, company_id, *listing)
        self.limit = paging.limit
        self.fetch_limit = paging.limit + 1
        self.after: Any = None if paging.cursor is None else self._open(paging.cursor, field)

    def fit(self, sizes: Iterable[int]) -> None:
        """Shortens the page to `PAGE_BYTES`, or to one row, given the sizes of those to come."""
        for count, total in enumerate(accumulate(sizes)):
            if total > PAGE_BYTES and 0 < count < self.limit:
                self.limit, self.fetch_limit = count, count + 1

    def cut(self, rows: Sequence[T], position: Callable[[T], object]) -> tuple[list[T], str | None]:
        """The page's rows and its cursor. A `position` is any JSON, and comes back as `after`."""
        page = list(rows[: self.limit])
        return page, self.cursor_at(position(page[-1])) if len(rows) > self.limit else None

    def cursor_at(self, position: object) -> str:
        return _to_text(self._signer.sign(orjson.dumps(position)))

    def _open(self, cursor: str, field: str) -> Any:
        try:
            signed = base64.urlsafe_b64decode(cursor + "==")
        except ValueError:
            raise invalid_cursor(field) from None
        if _to_text(signed) != cursor:  # The decoder overlooks stray characters and spare bits.
            raise invalid_cursor(field)
        return orjson.loads(self._signer.open(signed, field=field))


def _to_text(signed: bytes) -> str:
    return base64.urlsafe_b64encode(signed).decode().rstrip("=")
