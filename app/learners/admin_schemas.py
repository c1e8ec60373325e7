from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from app.core.bounds import invalid
from app.core.scope import ActingAccount
from app.core.types import Id, Items, Millis, Model, Name, Text2048
from app.core.unions import PlainPaths
from app.learners.names import Exact, Known
from app.learners.schemas import LearnerDoc
from app.memory.documents import DocumentTable
from app.memory.schemas import ChangeKind, LearnerChange, Verdict
from app.store.freezes import Mode
from app.store.tables.own import FreezeMode
from app.web.paging import Paged, Paging
from app.web.schemas import ApiQuery, ApiRequest, ApiResponse, ErrorDetail

MOST_DECIDED = 100
MOST_COUNTED = 10_000


class LearnerListing(Model):
    project_id: str | None
    agent_id: str | None
    """This and the project are null for the user's own notes."""
    user_id: str
    rows: int
    """How many ledger rows they have there, as a learner and as a visitor."""
    values: int | None = Field(None, exclude_if=lambda count: count is None)
    """How many values they have there. Only with `count_values`."""


class LearnerAgent(Model):
    project_id: str
    agent_id: str
    mode: Mode
    """What the freezes of the company and of this agent leave."""


class LearnerMemory(LearnerDoc):
    """A document with its owner. A note has no agent, and either a project or a user."""

    table: DocumentTable
    project_id: str | None
    agent_id: str | None
    user_id: str | None
    change_id: str
    """The change that last wrote it, by which it can be redacted."""
    expires_at_millis: Millis | None = Field(None, exclude_if=lambda at: at is None)
    """Only on a value that expires."""


class FreezeCompanyTarget(Model):
    type: Literal["company"]


class FreezeAgentTarget(Model):
    """An agent, in every project."""

    type: Literal["agent"]
    agent_id: Name


class FreezeLearnerTarget(Model):
    type: Literal["learner"]
    project_id: Name
    agent_id: Name
    user_id: Name


class FreezeUnnamedTarget(Model):
    """An agent or a learner whom a restored image did not know. It can be lifted, and not set."""

    type: Literal["unnamed"]
    hash: Id


StandingTarget = Annotated[
    FreezeCompanyTarget | FreezeAgentTarget | FreezeLearnerTarget | FreezeUnnamedTarget,
    Field(discriminator="type"),
    PlainPaths,
]
Target = Annotated[
    FreezeCompanyTarget | FreezeAgentTarget | FreezeLearnerTarget,
    Field(discriminator="type"),
    PlainPaths,
]


class FreezeSetting(Model):
    reason: str | None
    set_by: str
    """A credential's id, or `restore` for a freeze that came from a tombstone file."""
    set_by_account: ActingAccount = None
    created_at_millis: Millis


class Freeze(FreezeSetting):
    """A freeze as it was last set."""

    id: str | None
    """Changes whenever the freeze is set again. Null for a dry run."""
    target: StandingTarget
    mode: FreezeMode
    earlier: list[FreezeSetting]
    """Who else set it, and why, since it was last lifted: the newest 20, newest first."""


class LearnerListingPage(Paged[LearnerListing]):
    pass


class LearnerAgentPage(Paged[LearnerAgent]):
    pass


class LearnerMemoryPage(Paged[LearnerMemory]):
    pass


class FreezePage(Paged[Freeze]):
    pass


class LearnerQueueRequest(Paging, ApiRequest):
    change_id: Id | None = None
    verdict: Verdict | None = None
    kind: ChangeKind | None = None
    project_id: Name | None = None
    agent_id: Name | None = None
    user_id: Name | None = None
    """Matches a visitor's changes too."""
    proposed_by: Id | None = None
    """A credential's id."""
    since_millis: Millis | None = None
    """Only changes that were proposed, or given a verdict, at this time or later."""


class LearnerVerdictRequest(ApiRequest):
    change_id: Id | None = None
    change_ids: Annotated[list[Id], Items(1, MOST_DECIDED, distinct=True)] | None = None
    """In place of `change_id`. Each is decided by itself, in this order."""
    verdict: Verdict
    reason: Text2048 | None = None
    plan: Id | None = None
    """The change's `if_kept.plan`. A keep is then 409 unless it does what that showed."""
    plans: Annotated[list[Id | None], Items(1, MOST_DECIDED)] | None = None
    """The same for `change_ids`: one for each, in their order."""

    @model_validator(mode="after")
    def _names_one_or_many(self) -> Self:
        if (self.change_id is None) == (self.change_ids is None):
            raise invalid("exactly one of change_id and change_ids must be given")
        if self.change_ids and self.plan:
            raise invalid("plan goes with change_id; with change_ids, send plans")
        if self.plans and len(self.plans) != len(self.change_ids or ()):
            raise invalid("plans must have one item for each of change_ids")
        return self


class LearnerVerdictResult(Model):
    change_id: str
    verdict: Verdict | None
    """The verdict that it now has, or null if this one was refused."""
    error: ErrorDetail | None
    """What a request for this change alone would have got."""


class LearnerVerdictResponse(ApiResponse):
    change: LearnerChange | None = Field(None, exclude_if=lambda change: change is None)
    """Always and only for `change_id`."""
    results: list[LearnerVerdictResult] | None = Field(None, exclude_if=lambda all: all is None)
    """Always and only for `change_ids`: one for each, in their order."""


class LearnerQueuePage(Paged[LearnerChange]):
    waiting: int | None
    """How many pending changes pass the filters, counted up to 10,000.

    It comes with the first page of the verdict `pending`, and is otherwise null.
    """


class LearnerQueueResponse(ApiResponse):
    page: LearnerQueuePage


class LearnerListingRequest(Paging, ApiRequest):
    user_id: Name | None = None
    project_id: Name | None = None
    count_values: bool = False
    """Takes time in proportion to the values of the page's people."""


class LearnerAgentRequest(Paging, ApiRequest):
    project_id: Name | None = None


class LearnerMemoryRequest(Paging, ApiRequest):
    table: DocumentTable
    project_id: Name | None = None
    agent_id: Name | None = None
    """For notes, this and the project select those with a kept change from there, on any shelf."""
    user_id: Name | None = None


class FreezeQuery(Paging, ApiQuery):
    user_id: Name | None = None
    """Only the freezes whose target names this user."""


class FreezeRequest(ApiRequest):
    mode: FreezeMode
    """`frozen` refuses learning. `off` also stops what was learned from being served."""
    exact: Exact = False


class FreezeLiftRequest(FreezeRequest):
    target: StandingTarget
    freeze_id: Id | None = None
    """The `id` of the freeze as you saw it. The lift is 409 if it was set again since."""


class FreezeSetRequest(FreezeRequest):
    target: Target
    reason: Text2048 | None = None
    dry_run: bool = False
    """Gives the same answer or refusal, and freezes nothing."""


class LearnerListingResponse(ApiResponse):
    page: LearnerListingPage


class LearnerAgentResponse(ApiResponse):
    page: LearnerAgentPage


class LearnerMemoryResponse(ApiResponse):
    page: LearnerMemoryPage


class FreezePageResponse(ApiResponse):
    page: FreezePage


class FreezeResponse(ApiResponse):
    freeze: Freeze
    known: Known


class FreezeLiftResponse(ApiResponse):
    lifted: bool
    """False if the freeze was not set."""
    known: Known
