from typing import Annotated, Literal, Self

from pydantic import model_validator

from app.core.bounds import invalid
from app.core.types import Between, Items, Millis, Model, Name, Utf8
from app.exposures.showing import ShownIn
from app.learners.schemas import LearnerRequest
from app.memory.schemas import Shelf
from app.search.query import MAX_QUERY_BYTES
from app.search.ranking import RankedBy
from app.web.schemas import ApiRequest, ApiResponse

SourceName = Literal["notes", "lessons", "values", "messages"]


class RecallQuestion(Model):
    query: Annotated[str, Utf8(MAX_QUERY_BYTES)]
    """Plain text, in which nothing is an operator. A user's whole message will do."""
    sources: Annotated[list[SourceName], Items(1, 4, distinct=True)] | None = None
    """Null is all of them."""
    limit: Annotated[int, Between(1, 100)] = 10
    budget_bytes: Annotated[int, Between(1, 2**20)] | None = None
    """The most UTF-8 bytes of `text` in all. An item that does not fit is left out whole."""
    since_millis: Millis | None = None
    """Only what was last written at this time or later."""
    until_millis: Millis | None = None
    """Only what was last written at this time or earlier."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        since, until = self.since_millis, self.until_millis
        if since is not None and until is not None and since > until:
            raise invalid("since_millis must not be later than until_millis")
        return self


class RecallRequest(RecallQuestion, LearnerRequest):
    session_id: ShownIn = None


class RecallCompanyRequest(RecallQuestion, ApiRequest):
    project_id: Name
    agent_id: Name
    user_id: Name | None = None
    """Null is the agent itself."""


class RecalledNote(Model):
    shelf: Shelf
    name: str


class RecalledLesson(Model):
    id: str


class RecalledValue(Model):
    namespace: list[str]
    key: str


class RecalledMessage(Model):
    thread: str
    seq: int


class RecallItem(Model):
    source: SourceName
    ref: RecalledNote | RecalledLesson | RecalledValue | RecalledMessage
    """What the source's own read route takes."""
    text: str
    """Of a text longer than 1,000 characters, the best passage."""
    score: float
    """It compares only with the others of this answer."""
    at_millis: Millis
    """When it was last written."""


class RecallResponse(ApiResponse):
    items: list[RecallItem]
    """The best first."""
    more: bool
    """Whether `limit` or `budget_bytes` left something out."""
    ranked_by: RankedBy
