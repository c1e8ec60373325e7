"""Requests for a tool, and the commands that move them."""

from typing import Annotated, Literal

from pydantic import Field

from app.core.bounds import Deferred
from app.core.marks import Content, Ref
from app.core.scope import Actor
from app.core.types import U64, Digest, Id, Millis, Model, Text2048, Utf8
from app.core.unions import PlainPaths
from app.tools.schemas import ToolProposal
from app.web.paging import Paged, Paging
from app.web.schemas import ApiResponse, ScopedRequest

State = Literal[
    "requested", "pending_or_unknown", "cancellation_requested", "succeeded", "failed", "cancelled"
]
Reason = Literal[
    "request_recorded",
    "cancellation_requested",
    "resource_limit_exceeded",
    "unknown_consumption",
    "worker_reported_success",
    "worker_reported_failure",
    "worker_confirmed_cancellation",
    "worker_outcome_unknown",
]
Text8192 = Annotated[str, Utf8(8192), Content]


class ToolDevelopmentRequest(Model):
    """To ask for a repair, give both `parent_artifact_id` and `repair_evidence_ref`."""

    id: Id
    executor_id: Annotated[Id, Deferred]
    objective: Text8192
    parent_artifact_id: Annotated[Id | None, Deferred] = None
    repair_evidence_ref: Annotated[Text2048 | None, Deferred] = None


class ToolDevelopmentReceipt(Model):
    schema_version: Literal[1] = 1
    tenant: Ref
    namespace: Ref
    request: ToolDevelopmentRequest
    request_digest: Digest
    executor_profile_digest: Digest
    """What the worker echoes in its reports."""
    actor: Actor
    recorded_at_millis: Millis


class ToolDevelopment(Model):
    """The plain figures are the last report's; `observed_*` are the last that were not null."""

    receipt: ToolDevelopmentReceipt
    revision: U64 = 1
    state: State = "requested"
    reason: Reason = "request_recorded"
    last_event_id: Id | None = None
    artifact_id: Id | None = None
    artifact_digest: Digest | None = None
    cost_units: U64 | None = None
    latency_ms: U64 | None = None
    observed_cost_units: U64 | None = None
    observed_latency_ms: U64 | None = None

    @property
    def id(self) -> str:
        return self.receipt.request.id


class ToolReport(Model):
    """Figures are running totals for the request. Null is unknown, and 0 is a measurement."""

    executor_profile_digest: Annotated[Digest, Deferred]
    outcome: Literal["pending_or_unknown", "succeeded", "failed", "cancelled"]
    evidence_ref: Annotated[Text2048, Deferred]
    detail: Annotated[Text8192 | None, Deferred] = None
    cost_units: U64 | None = None
    latency_ms: U64 | None = None
    artifact: Annotated[ToolProposal | None, Deferred] = None
    """Given exactly when the outcome is `succeeded`."""


class ToolReportAction(Model):
    type: Literal["report"]
    report: ToolReport


class ToolCancellationAction(Model):
    type: Literal["request_cancellation"]
    reason: Annotated[Text2048, Deferred]


class ToolCommand(Model):
    event_id: Id
    expected_revision: U64
    action: Annotated[
        ToolReportAction | ToolCancellationAction, Field(discriminator="type"), PlainPaths
    ]

    @property
    def report(self) -> ToolReport | None:
        return self.action.report if isinstance(self.action, ToolReportAction) else None


class ToolDevelopmentEvent(Model):
    schema_version: Literal[1] = 1
    command: ToolCommand
    actor: Actor
    record: ToolDevelopment
    """The request just after this event."""
    recorded_at_millis: Millis


class ToolDevelopmentItem(Model):
    id: Id
    state: State
    executor_id: Id
    revision: U64


class ToolDevelopmentPage(Paged[ToolDevelopmentItem]):
    pass


class ToolDevelopmentOpenRequest(ScopedRequest):
    request: ToolDevelopmentRequest


class ToolDevelopmentReadRequest(ScopedRequest):
    request_id: Id


class ToolDevelopmentQueryRequest(Paging, ScopedRequest):
    state: State | None = None


class ToolCommandRequest(ToolDevelopmentReadRequest):
    command: ToolCommand


class ToolDevelopmentEventReadRequest(ToolDevelopmentReadRequest):
    event_id: Id


class ToolDevelopmentReceiptResponse(ApiResponse):
    receipt: ToolDevelopmentReceipt


class ToolDevelopmentResponse(ApiResponse):
    development: ToolDevelopment


class ToolDevelopmentQueryResponse(ApiResponse):
    page: ToolDevelopmentPage


class ToolDevelopmentEventResponse(ApiResponse):
    event: ToolDevelopmentEvent
