from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from app.core.bounds import explain, invalid
from app.core.marks import Content
from app.core.types import U64, Between, Id, Items, Json, Millis, Model, Name, canonical_json
from app.web.paging import Paged, Paging
from app.web.schemas import ApiRequest, ApiResponse, ScopedRequest

Who = Literal["user", "assistant", "tool", "summary"]
MOST_APPENDED_BYTES = 8 * 2**20
MOST_MESSAGES = 200
MessageLimit = Annotated[int, Between(1, MOST_MESSAGES)]
Last = Annotated[int, Between(1, 2**32 - 1)]


class ConversationFiles(Model):
    """The data of a `user` row."""

    files: list[Json]


class ConversationCall(Model):
    id: Id
    tool: Id
    input: Json


class ConversationCalls(Model):
    """The data of an `assistant` row."""

    calls: list[ConversationCall]


class ConversationToolResult(Model):
    """The data of a `tool` row whose call succeeded."""

    id: Id
    tool: Id
    result: Json


class ConversationToolError(Model):
    """The data of a `tool` row whose call failed or was abandoned."""

    id: Id
    tool: Id
    error: Json


class ConversationCoverage(Model):
    """The data of a `summary` row."""

    upTo: U64  # noqa: N815 - its name on the wire
    """The `seq` of the last row that the summary covers."""


def _in_its_own_order(item: Any) -> Any:
    canonical_json(item)  # For its refusal of numbers that would not keep every digit.
    return item


class ConversationItem(Model):
    """The data of a row that holds a framework's own item, whatever its `who`."""

    item: Annotated[Any, AfterValidator(_in_its_own_order), Content]
    """Any JSON. It is kept exactly, with its keys in their order."""


ToolAnswer = ConversationToolResult | ConversationToolError
MessageData = (
    ConversationFiles | ConversationCalls | ToolAnswer | ConversationCoverage | ConversationItem
)

_DATA_MODELS: dict[Who, type[MessageData]] = {
    "user": ConversationFiles,
    "assistant": ConversationCalls,
    "tool": ConversationToolResult,
    "summary": ConversationCoverage,
}
_SHAPES: dict[Who, str] = {
    "user": 'a user row has text, data {"files": [...]}, or both',
    "assistant": 'an assistant row has text, data {"calls": [{"id", "tool", "input"}]}, or both',
    "tool": 'a tool row has no text, and data {"id", "tool", "result"} or {"id", "tool", "error"}',
    "summary": 'a summary row has text, and data {"upTo": the seq of the last row it covers}',
}
_ITEM_SHAPE = 'a framework\'s item has data {"item": any JSON}'


def _reason(failure: ValidationError) -> str:
    return explain(failure).removeprefix("body: ")


class ConversationDraft(Model):
    """A row to append. `who` decides what `text` and `data` must be, unless it holds an item."""

    who: Who
    text: str | None = None
    data: MessageData | None = None

    @field_validator("data", mode="wrap")
    @classmethod
    def _read_data_by_who(
        cls, data: object, _: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> MessageData | None:
        # Trying each member of the union would blame the wrong one.
        who: Who | None = info.data.get("who")
        if who is None or data is None:
            return None
        if isinstance(data, dict) and "item" in data:
            try:
                return ConversationItem.model_validate(data)
            except ValidationError as failure:
                raise invalid(f"{_reason(failure)}; {_ITEM_SHAPE}") from None
        failed = who == "tool" and isinstance(data, dict) and "error" in data
        model = ConversationToolError if failed else _DATA_MODELS[who]
        try:
            return model.model_validate(data)
        except ValidationError as failure:
            raise invalid(f"{_reason(failure)}; {_SHAPES[who]}") from None

    @model_validator(mode="after")
    def _require_content(self) -> Self:
        if fault := self._fault():
            raise invalid(f"{fault}; {_SHAPES[self.who]}")
        return self

    def _fault(self) -> str | None:
        if isinstance(self.data, ConversationItem):
            return None
        if self.who in ("tool", "summary") and self.data is None:
            return "data is required"
        if self.who == "tool":
            return None if self.text is None else "text must be null"
        if self.text is not None or self.calls:
            return None
        if isinstance(self.data, ConversationFiles) and self.data.files:
            return None
        return "text is required" if self.who == "summary" else "the row is empty"

    @property
    def is_summary(self) -> bool:
        return isinstance(self.data, ConversationCoverage)

    @property
    def calls(self) -> list[ConversationCall]:
        return self.data.calls if isinstance(self.data, ConversationCalls) else []


class ConversationMessage(Model):
    seq: int
    """Counts from 1 within the thread, and is never reused."""
    thread: str
    who: Who
    text: str | None
    data: MessageData | None
    run: str | None
    owner: str | None
    """The user who started the run. A summary has no owner."""
    recorded_at_millis: Millis
    withdrawn_at_millis: Millis | None = Field(None, exclude_if=lambda at: at is None)
    """Only on a row that was withdrawn, as an administrator reads it."""


class ConversationAppendRequest(ScopedRequest):
    thread: Id
    request_id: Id
    run: Id | None = None
    started_by: Name | None = None
    """The user who owns every row of the batch, except a summary, or null for nobody. A batch with
    a `user` row must send it. Left out, it is whoever started the thread's last turn."""
    session_id: Id | None = None
    """With `started_by`, the user joins this session with the thread as a conversation id."""
    messages: Annotated[list[ConversationDraft], Items(1, 100)]

    @model_validator(mode="after")
    def _require_speaker(self) -> Self:
        if self.continues_turn and any(draft.who == "user" for draft in self.messages):
            raise invalid(
                "started_by: is required with a user row; "
                "send the id of the user who spoke, or null if the words are nobody's"
            )
        return self

    @property
    def continues_turn(self) -> bool:
        """Whether it has rows that need an owner, and does not say whose they are."""
        return "started_by" not in self.model_fields_set and any(
            not draft.is_summary for draft in self.messages
        )


class ConversationAppendResponse(ApiResponse):
    messages: list[ConversationMessage]


class ConversationRowsRequest(ScopedRequest):
    thread: Id
    started_by: Name | None = None
    """Only the rows of this user's turns, or with null only those that are nobody's. Left out, it
    is everyone's. Either way of sending it needs the shared scope, and is refused if that user
    was forgotten or their memory is `off`."""

    @property
    def names_starter(self) -> bool:
        return "started_by" in self.model_fields_set


class ConversationWithdrawRequest(ConversationRowsRequest):
    request_id: Id
    last: Last | None = None
    """How many of the newest rows to withdraw."""
    all: bool = False

    @model_validator(mode="after")
    def _require_one_extent(self) -> Self:
        if self.all == (self.last is not None):
            raise invalid("send either last, a number of rows, or all: true")
        return self


class ConversationWithdrawResponse(ApiResponse):
    withdrawn: int
    """How many rows. With `started_by`, the summaries that went with them are not counted."""
    newest: ConversationMessage | None
    """The newest of them. It is null for a key that lacks `memory_read`."""


class ConversationReadRequest(ConversationRowsRequest):
    after_seq: U64 = 0
    last: Last | None = None
    """Begin so many rows before the end. Unless you send a `limit`, a page then has up to 200."""
    limit: MessageLimit = 100
    wait_millis: Annotated[int, Between(0, 30_000)] = 0
    """How long to wait for a row, if there is none yet."""

    @property
    def page_size(self) -> int:
        return MOST_MESSAGES if self.last and "limit" not in self.model_fields_set else self.limit


class ConversationReadResponse(ApiResponse):
    messages: list[ConversationMessage]
    """Oldest first."""
    more: bool
    """Whether rows follow the last of these."""


class ConversationContextRequest(ScopedRequest):
    thread: Id
    limit: MessageLimit = 200


class ConversationOpenCall(Model):
    id: str
    tool: str


class ConversationContextResponse(ApiResponse):
    summary: ConversationMessage | None
    messages: list[ConversationMessage]
    """Oldest first, except that each tool result follows its call directly."""
    open_calls: list[ConversationOpenCall]
    """The unanswered calls, oldest first. Close each with a `tool` row before calling a model."""
    more: bool
    """Whether rows that no summary covers were left out, the oldest first."""


class ConversationQueryRequest(ScopedRequest, Paging):
    pass


class ConversationThread(Model):
    thread: str
    last_seq: int
    updated_at_millis: Millis


class ConversationThreadPage(Paged[ConversationThread]):
    pass


class ConversationQueryResponse(ApiResponse):
    page: ConversationThreadPage


class ConversationCompanyQueryRequest(ApiRequest, Paging):
    project_id: Name | None = None
    agent_id: Name | None = None
    user_id: Name | None = None
    thread: Id | None = None
    """Only the threads with exactly this name."""


class ConversationCompanyThread(ConversationThread):
    project_id: str
    agent_id: str


class ConversationCompanyThreadPage(Paged[ConversationCompanyThread]):
    pass


class ConversationCompanyQueryResponse(ApiResponse):
    page: ConversationCompanyThreadPage


class ConversationCompanyReadRequest(ApiRequest):
    project_id: Name
    agent_id: Name
    thread: Id
    after_seq: U64 = 0
    limit: MessageLimit = 100
