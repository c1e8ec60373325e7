from typing import Annotated, Any

from pydantic import AfterValidator, Field

from app.core.bounds import invalid
from app.core.types import Between, Model, Name, Utf8
from app.store.erasure.find import Owners
from app.web.paging import Paging
from app.web.schemas import ApiRequest, ApiResponse

_FEWEST_BYTES, _MOST_BYTES = 3, 1024


def _long_enough(text: str) -> str:
    if (size := len(text.encode())) < _FEWEST_BYTES:
        raise invalid(f"must be at least {_FEWEST_BYTES} UTF-8 bytes, not {size}")
    return text


LiteralText = Annotated[
    str,
    Utf8(_MOST_BYTES),
    AfterValidator(_long_enough),
    Field(
        description=f"{_FEWEST_BYTES} to {_MOST_BYTES} UTF-8 bytes, not blank. It is no pattern, "
        "and matches whatever the letter case or Unicode composition."
    ),
]


class OwnerFilters(Model):
    project_id: Name | None = None
    agent_id: Name | None = None
    user_id: Name | None = None
    """Only this person's own records."""

    @property
    def owners(self) -> Owners:
        return Owners(self.project_id, self.agent_id, self.user_id)


class ErasureFindRequest(Paging, OwnerFilters, ApiRequest):
    text: LiteralText
    max_scanned_records: Annotated[int, Between(1, 1000)] = 1000
    """The most records to look at, whether they match or not. A page also ends after 4 MiB."""


class ErasureFindItem(Model):
    """One field of one record that holds the text."""

    type: str
    """What receipts count the record under, such as `notes`, `changes` or `messages`."""
    ref: dict[str, Any]
    """Names the record, as the routes of its type take it."""
    field: str
    """Its path within the record, as in `after.content` or `data.calls[0].input`."""
    snippet: str
    """The first occurrence, with up to 40 characters on each side."""
    matched: str
    """That occurrence, as it is written in the snippet."""
    occurrences: int
    project_id: str | None
    agent_id: str | None
    user_id: str | None
    redactable: bool
    """False in an identifier, which a redaction of the text leaves as it is."""


class ErasureFindResponse(ApiResponse):
    items: list[ErasureFindItem]
    next_cursor: str | None
    """Null once everything is scanned. A page may be short, even empty, and still have one."""
    scanned_records: int
