from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from app.core.bounds import invalid
from app.core.types import U64, Between, Id, Items, Millis, Model, Utf8, canonical_json
from app.exposures.showing import ShownIn
from app.learners.schemas import LearnerRequest
from app.memory.schemas import LearnerChange
from app.store.freezes import Mode
from app.values.fields import checked_field_path
from app.values.filters import checked_filter
from app.web.paging import Paging
from app.web.schemas import ApiResponse

MAX_BODY_BYTES = 1024 * 1024
MOST_AT_ONCE = 100
MOST_LABELS = 16
_LONGEST_TTL_MILLIS = 100 * 366 * 24 * 3600 * 1000
# The years 1 to 9999, which every language's dates can hold.
_FIRST_MILLIS, _LAST_MILLIS = -62_135_596_800_000, 253_402_300_799_999


def _with_exact_numbers(value: dict[str, Any]) -> dict[str, Any]:
    """Unlike other free-form JSON, it keeps the order of its members."""
    canonical_json(value)
    return value


Namespace = Annotated[list[str], Items(1, MOST_LABELS)]
Labels = Annotated[list[str], Items(0, MOST_LABELS)]
JsonObject = Annotated[dict[str, Any], AfterValidator(_with_exact_numbers)]
ServedMode = Annotated[Mode, Field(description="Under `off`, there seem to be no values.")]
FieldPath = Annotated[str, Utf8(512), AfterValidator(checked_field_path)]
ItemDate = Annotated[int, Between(_FIRST_MILLIS, _LAST_MILLIS)]


class ValueRef(Model):
    namespace: Namespace
    """Labels and keys are any Unicode text, and never patterns."""
    key: str


class ValueWrite(ValueRef):
    value: JsonObject | None
    """Null deletes."""
    expected_version: U64 | None = None
    """Refuses the batch unless the value has this version; 0 means that it is absent."""
    ttl_millis: Annotated[int, Between(1, _LONGEST_TTL_MILLIS)] | None = None
    """It expires so long after it was last written or renewed. Null is never."""
    index: Annotated[list[FieldPath], Items(0, MOST_AT_ONCE)] | None = None
    """The fields that a `query` searches, as in `notes[*].text`. Null is all, and `[]` none."""
    created_at_millis: ItemDate | None = None
    """The item's date, if it comes from elsewhere. Its change has the true time."""
    updated_at_millis: ItemDate | None = None
    """The item's date, if it comes from elsewhere. Its change has the true time."""


class ValueItem(Model):
    namespace: list[str]
    key: str
    value: dict[str, Any]
    user_id: str | None
    """Null if it is the agent's own."""
    version: int
    created_at_millis: Millis
    updated_at_millis: Millis
    ttl_millis: int | None
    """Null if it never expires."""
    score: Annotated[float | None, Field(exclude_if=lambda score: score is None)] = None
    """Only when a `query` ranked it."""


class ValueWriteRequest(LearnerRequest):
    writes: Annotated[list[ValueWrite], Items(1, MOST_AT_ONCE)]
    """Each to a different value."""
    request_id: Id | None = None
    """Repeating an equal request under this id returns its changes as they now stand."""
    session_id: Id | None = None
    """It is recorded on the changes, and joins nobody to a session."""
    keep: bool | None = None
    """True needs `memory_review`. False leaves the changes pending even with that."""

    @model_validator(mode="after")
    def _each_value_once(self) -> Self:
        places: dict[tuple[str, ...], int] = {}
        for place, write in enumerate(self.writes):
            first = places.setdefault((*write.namespace, write.key), place)
            if first != place:
                raise invalid(f"writes[{place}] has the namespace and key of writes[{first}]")
        return self


class ValueReadRequest(LearnerRequest):
    refs: Annotated[list[ValueRef], Items(1, MOST_AT_ONCE)]
    renew: bool = False
    """Starts the `ttl_millis` of each item that is returned afresh."""
    session_id: ShownIn = None


class ValueListRequest(Paging, LearnerRequest):
    all_users: bool = False
    """With a shared scope and no `user_id`: the agent's own values, and those of all its users."""

    @model_validator(mode="after")
    def _all_users_or_one(self) -> Self:
        if self.all_users and (self.scope.visibility != "shared" or self.user_id is not None):
            raise invalid("with all_users, scope.visibility must be `shared`, and user_id null")
        return self


class ValueSearchRequest(ValueListRequest):
    prefix: Labels = Field(default=[])
    """The first labels of the namespace, each whole."""
    filter: Annotated[JsonObject, AfterValidator(checked_filter)] | None = None
    """What members must equal, or objects of `$eq`, `$ne`, `$gt`, `$gte`, `$lt` and `$lte`."""
    query: Annotated[str, Utf8(8192)] | None = None
    """Gives the items that match it, the best first. Without it, the last updated come first."""
    renew: bool = False
    """Starts the `ttl_millis` of each item that is returned afresh."""
    session_id: ShownIn = None


class ValueNamespacesRequest(ValueListRequest):
    prefix: Labels = Field(default=[])
    """The first labels, where `*` is any one label."""
    suffix: Labels = Field(default=[])
    """The last labels, where `*` is any one label."""
    max_depth: Annotated[int, Between(1, MOST_LABELS)] | None = None
    """Cuts the namespaces that match to so many labels, and gives each result once."""


class ValueWriteResponse(ApiResponse):
    changes: list[LearnerChange | None]
    """One for each write, in their order. Null where it would have changed nothing."""


class ValueReadResponse(ApiResponse):
    items: list[ValueItem | None]
    """One for each ref, in their order. Null where it is absent."""
    mode: ServedMode


class ValueSearchResponse(ApiResponse):
    items: list[ValueItem]
    next_cursor: str | None
    """Null on the last page. A page may be short, even empty, and still have one."""
    mode: ServedMode


class ValueNamespacesResponse(ApiResponse):
    items: list[list[str]]
    """In the order of their labels."""
    next_cursor: str | None
    """Null on the last page. A page may be short, even empty, and still have one."""
    mode: ServedMode
