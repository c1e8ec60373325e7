from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, cast

from pydantic import Field, create_model, model_validator

from app.catalog.cursors import CompanyLearningCursor
from app.catalog.kinds import RESOURCE_KINDS
from app.catalog.scan import MAX_PAGE_BYTES, StopReason
from app.core.bounds import invalid
from app.core.scope import Scope, Space, Visibility
from app.core.types import U64, Between, Generated, Id, Millis, Model, Name, Term, Utf8
from app.records.kind import Address, Kind
from app.web.schemas import ApiRequest, ApiResponse


def details_of(kinds: Iterable[Kind[Any]]) -> Any:
    """The union of `{kind, record}` for these kinds, told apart by `kind`."""
    members = [
        create_model(
            f"CompanyLearning{kind.name.title().replace('_', '')}Details",
            __base__=Generated,
            kind=cast("Any", Literal)[kind.name],
            record=(kind.details_model or kind.model, ...),
        )
        for kind in kinds
    ]
    return Annotated[reduce(or_, members), Field(discriminator="kind")]


if TYPE_CHECKING:
    ResourceKind = str
    ResourceDetails = Model
else:
    ResourceKind = Literal[tuple(RESOURCE_KINDS)]
    ResourceDetails = details_of(RESOURCE_KINDS.values())


class CompanyLearningResource(Model):
    """Selects one resource. Policies, contexts and executors have no scope."""

    kind: ResourceKind
    id: Id
    scope: Scope | None = None
    private_subject_id: Name | None = None
    """The owner, exactly when the scope is private."""

    @model_validator(mode="after")
    def _selects_one(self) -> Self:
        if RESOURCE_KINDS[self.kind].scoped != (self.scope is not None):
            rule = "is required" if self.scope is None else "must be null"
            raise invalid(f"scope {rule} for the kind {self.kind}")
        is_private = self.scope is not None and self.scope.visibility == "private"
        if is_private != (self.private_subject_id is not None):
            raise invalid("private_subject_id must be given exactly when the scope is private")
        return self

    def address(self, company_id: str) -> Address[Any]:
        owner = self.private_subject_id
        space = Space(company_id, self.scope, owner) if self.scope else None
        return RESOURCE_KINDS[self.kind].at(space, self.id)


SoughtText = Annotated[str, Utf8(8192, nul=False)]


class CompanyLearningFilter(Model):
    """Members are ANDed, and one that is null matches everything."""

    project_id: Term | None = None
    agent_id: Term | None = None
    mission_id: Term | None = None
    visibility: Visibility | None = None
    private_subject_id: Term | None = None
    text: SoughtText | None = None
    """Looked for in the title and the id, whatever the letter case."""

    def scope_members(self) -> dict[str, str]:
        return {name: value for name, value in self if value is not None and name != "text"}

    def require_fit(self, kind: str | None) -> None:
        if kind is not None and not RESOURCE_KINDS[kind].scoped:
            for member in self.scope_members():
                raise invalid(f"filter.{member} must be null, since the kind {kind} has no scope")


class ScanLimits(Model):
    limit: Annotated[int, Between(1, 50)] = 25
    """The most entries on the page."""
    max_scanned_records: Annotated[int, Between(1, 1000)] = 100
    """The most records to look at, whether they match or not."""
    cursor: CompanyLearningCursor | None = None


class CompanyLearningQuery(ScanLimits):
    kind: ResourceKind
    filter: CompanyLearningFilter | None = None

    @model_validator(mode="after")
    def _filter_fits(self) -> Self:
        if self.filter is not None:
            self.filter.require_fit(self.kind)
        return self


Blanked = Annotated[
    bool,
    Field(
        exclude_if=lambda blanked: not blanked,
        description="Present if the resource was redacted whole, and so has no content left.",
    ),
]


class Listed(Model):
    title: str
    status: str
    revision: U64 | None
    recorded_at_millis: Millis
    redacted: Blanked = False


class _OfResource(Model):
    resource: CompanyLearningResource


# The last base's member comes first, as it does in an answer.
class CompanyLearningEntry(Listed, _OfResource):
    """That a resource is listed does not mean that it is approved."""


class ScanPage(Model):
    next_cursor: CompanyLearningCursor | None
    """Null once the range is exhausted. It promises another record, not another match."""
    stop_reason: StopReason
    scanned_records: Annotated[int, Between(0, 1000)]
    scanned_record_bytes: Annotated[int, Between(0, MAX_PAGE_BYTES)]
    observed_at_millis: Millis


class CompanyLearningPage(ScanPage):
    entries: list[CompanyLearningEntry]
    skipped_non_platform_records: Annotated[int, Between(0, 1000)]


class CompanyResponse(ApiResponse):
    company_id: str


class CompanyLearningQueryRequest(ApiRequest):
    query: CompanyLearningQuery


class CompanyLearningQueryResponse(CompanyResponse):
    page: CompanyLearningPage


class CompanyLearningReadRequest(ApiRequest):
    resource: CompanyLearningResource


class CompanyLearningReadResponse(CompanyResponse):
    resource: CompanyLearningResource
    details: ResourceDetails
    redacted: Blanked = False
    withdrawn: Annotated[bool, Field(exclude_if=lambda withdrawn: not withdrawn)] = False
    """Present for a tool whose code a redaction changed, and which no agent is given."""
