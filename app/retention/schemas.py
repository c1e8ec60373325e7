from typing import Annotated, Self

from pydantic import model_validator

from app.core.bounds import invalid
from app.core.types import U64, Between, Id, Items, Millis, Model, Name
from app.erasure.schemas import ErasureReceipt
from app.learners.names import Exact, Known
from app.web.schemas import ApiRequest, ApiResponse

MOST_RULES = 200


class RetentionRule(Model):
    type: Name
    """`messages`, `history`, `documents` or `exposures`."""
    days: Annotated[float, Between(0, 1_000_000, exclusive=True)]
    """How long such records are kept. It may have a fraction."""
    project_id: Name | None = None
    agent_id: Name | None = None


class RetentionRules(Model):
    rules: Annotated[list[RetentionRule], Items(0, MOST_RULES)]
    """Of those that cover a record, the one that names more decides; of equals, the longer."""

    @model_validator(mode="after")
    def _differ(self) -> Self:
        first: dict[object, int] = {}
        for number, rule in enumerate(self.rules):
            earlier = first.setdefault((rule.type, rule.project_id, rule.agent_id), number)
            if earlier != number:
                raise invalid(
                    f"rules[{earlier}] and rules[{number}] have the same type, project and agent"
                )
        return self


class RetentionSetRequest(RetentionRules, ApiRequest):
    expected_revision: Id | None = None
    """The `revision` that you read. The call is 409 if the rules were changed since."""
    dry_run: bool = False
    exact: Exact = False


class RetentionCounts(Model):
    """Records that are past their time, by type of rule."""

    erased: dict[str, U64]
    """What goes along with them, such as summaries, is counted only in the receipt."""
    held: dict[str, U64]
    """Those that legal holds keep. `expired_values` counts the values that expiry passes over."""


class RetentionResponse(ApiResponse):
    rules: list[RetentionRule]
    revision: str
    """Changes with the rules."""
    changed_at_millis: Millis | None
    """Null if no rule was ever set."""
    types: list[str]
    """Those that a rule can have."""


class RetentionSetResponse(RetentionResponse):
    known: Known
    preview: RetentionCounts | None
    """Only of a dry run: what a run would do now, under these rules."""


class RetentionRunRequest(ApiRequest):
    dry_run: bool = False
    expected_revision: Id | None = None
    """The `revision` of the rules that you previewed. The run is 409 under any other."""


class RetentionRunResponse(RetentionCounts, ApiResponse):
    dry_run: bool
    revision: str
    """Of the rules that it went by."""
    receipt: ErasureReceipt | None
    """Null for a dry run, and if nothing was erased."""
