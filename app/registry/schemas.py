from typing import Annotated, Generic, Literal, TypeVar

from pydantic import Field, field_validator

from app.core.bounds import out_of_bounds
from app.core.marks import Ref
from app.core.scope import ActingAccount
from app.core.types import U64, Between, Digest, Generated, Id, Millis, Model, Text
from app.web.schemas import ApiRequest, ApiResponse

Payload = TypeVar("Payload", bound=Model)

MAX_TOOLS = 128

Utility = Annotated[float, Between(0, 1)]


class PolicyParameters(Model):
    qualification_trials: Annotated[int, Between(2, 1_000_000)]
    confidence_delta: Annotated[float, Between(0, 0.5, exclusive=True)]
    min_improvement: Utility
    min_candidate_utility: Utility
    max_cost_units: U64
    max_latency_ms: U64
    max_failure_streak: Annotated[int, Between(1, 1_000_000)]
    evaluator_id: Id
    """The only subject that may submit evaluations."""
    evaluation_contract: Text


class PolicyDefinition(Model):
    """What a procedure has to show before it becomes active."""

    algorithm: Literal["fixed_budget_hoeffding_v1"]
    parameters: PolicyParameters


class ContextDefinition(Model):
    """The task, and the exact circumstances under which it is attempted."""

    task: Text
    baseline_revision: Text
    model_provider: Text
    model_revision: Text
    tools: Annotated[dict[Text, Text], Field(json_schema_extra={"maxProperties": MAX_TOOLS})]
    environment_revision: Text
    evaluation_contract: Text
    dataset_revision: Text
    harness_revision: Text
    permissions_revision: Text

    @field_validator("tools")
    @classmethod
    def _sorted(cls, tools: dict[str, str]) -> dict[str, str]:
        if len(tools) > MAX_TOOLS:
            out_of_bounds(f"must have at most {MAX_TOOLS} entries")
        return dict(sorted(tools.items()))


class Entry(Generated, Generic[Payload]):
    schema_version: Literal[1] = 1
    tenant: Ref
    id: Id
    payload: Payload
    payload_digest: Digest
    registered_by: Annotated[Ref, Field(description="`<credential id>:<subject>`.")]
    registered_by_account: ActingAccount = None
    recorded_at_millis: Millis

    @property
    def author(self) -> str:
        return self.registered_by.partition(":")[2]


class PolicyEntry(Entry[PolicyDefinition]):
    pass


class ContextEntry(Entry[ContextDefinition]):
    pass


class PolicyRegisterRequest(ApiRequest):
    id: Id
    definition: PolicyDefinition


class ContextRegisterRequest(ApiRequest):
    id: Id
    context: ContextDefinition


class PolicyResponse(ApiResponse):
    entry: PolicyEntry


class ContextResponse(ApiResponse):
    entry: ContextEntry
