"""Attempts, their events, and what is built from them."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from app.core.bounds import Deferred, out_of_bounds
from app.core.marks import Ref
from app.core.scope import Actor
from app.core.types import (
    MAX_U64,
    U32,
    U64,
    Between,
    Digest,
    Id,
    Items,
    Millis,
    Model,
    Name,
    Text,
    Text2048,
)
from app.web.schemas import ApiResponse, ScopedRequest

MAX_EVENTS = 64

Outcome = Literal["unknown", "succeeded", "failed", "cancelled"]
EventCount = Annotated[int, Between(1, MAX_EVENTS)]


class ExperienceEvidence(Model):
    """Where something lies outside the service, which never fetches it."""

    reference: Text2048
    sha256: Digest
    """The caller's claim, checked for form only."""


class ExperienceParent(Model):
    """The event of an earlier attempt that this one follows from."""

    attempt_id: Id
    event_id: Id


class ExperienceRequest(Model):
    id: Id
    context_id: Id
    reporter_subject_id: Name
    """The only subject that may report on the attempt."""
    accounting_unit: Text
    """What `cost_units` counts."""
    input: ExperienceEvidence
    parent: ExperienceParent | None = None

    @model_validator(mode="after")
    def _follows_another(self) -> Self:
        if self.parent and self.parent.attempt_id == self.id:
            out_of_bounds("parent.attempt_id must not be the attempt's own id")
        return self


class ExperienceReceipt(Model):
    schema_version: Literal[1] = 1
    tenant: Ref
    namespace: Ref
    request: ExperienceRequest
    context_digest: Digest
    parent_event_digest: Digest | None
    actor: Actor
    recorded_at_millis: Millis
    receipt_digest: Digest


class ExperienceAttempt(Model):
    """`reported_*` are the last event's figures; `observed_*` are the last that were not null."""

    receipt: ExperienceReceipt
    revision: U64 = 1
    outcome: Outcome | None = None
    last_event_id: Id | None = None
    reported_cost_units: U64 | None = None
    reported_latency_ms: U64 | None = None
    observed_cost_units: U64 | None = None
    observed_latency_ms: U64 | None = None

    @property
    def id(self) -> str:
        return self.receipt.request.id


class ExperienceCommand(Model):
    """Figures are running totals for the attempt. Null is unknown, and 0 is a measurement."""

    event_id: Id
    expected_revision: Annotated[int, Between(1, MAX_U64 - 1)]
    context_digest: Digest
    outcome: Outcome
    evidence: ExperienceEvidence
    cost_units: U64 | None = None
    latency_ms: U64 | None = None


class ExperienceEvent(Model):
    schema_version: Literal[1] = 1
    command: ExperienceCommand
    actor: Actor
    record: ExperienceAttempt
    """The attempt just after this event."""
    recorded_at_millis: Millis
    event_digest: Digest


class ExperienceCursor(Model):
    receipt_digest: Annotated[Digest, Deferred]
    through_event_id: Id | None = None
    after_event_id: Id


class ExperienceHistoryQuery(Model):
    limit: EventCount
    cursor: ExperienceCursor | None = None


class ExperiencePage(Model):
    receipt_digest: Digest
    through_revision: U64
    """The revision that the first page pinned. Later events are left out."""
    events: list[ExperienceEvent]
    scanned_events: Annotated[int, Between(0, MAX_EVENTS)]
    next_cursor: ExperienceCursor | None
    complete: bool


class ExperienceLineage(Model):
    origin: ExperienceReceipt
    ancestors: list[ExperienceEvent]
    """Nearest first."""
    next_parent: ExperienceParent | None
    next_parent_digest: Digest | None
    complete: bool


class ExperienceReference(Model):
    attempt_id: Id
    event_id: Id
    event_digest: Digest


class ExperienceSelection(Model):
    """One event from each of several attempts, all in one context and accounting unit."""

    context_digest: Digest
    accounting_unit: Text
    events: Annotated[list[ExperienceReference], Items(1, MAX_EVENTS)]


class ExperienceTotals(Model):
    """Sums are decimal strings, because they can pass 2^64."""

    known_reports: U32
    unknown_reports: U32
    reported_total: Ref | None
    """Null if any report is unknown."""
    observed_lower_bound: Ref


class ExperienceSummary(Model):
    attempts: U32
    succeeded: U32
    failed: U32
    cancelled: U32
    unknown: U32
    cost_units: ExperienceTotals
    latency_ms: ExperienceTotals


class ExperienceExport(Model):
    method_version: Literal["experience-export.v1"] = "experience-export.v1"
    coverage: Literal["explicit_event_set"] = "explicit_event_set"
    context_digest: Digest
    accounting_unit: Text
    events: list[ExperienceEvent]
    summary: ExperienceSummary
    export_digest: Digest


class ExperienceLink(Model):
    id: Id
    event_id: Id
    artifact_id: Id
    artifact_digest: Digest
    role: Literal["baseline", "candidate", "output"]


class ExperienceBinding(Model):
    schema_version: Literal[1] = 1
    request: ExperienceLink
    attempt_id: Id
    receipt_digest: Digest
    event_digest: Digest
    source_digest: Digest
    dependency_digest: Digest
    actor: Actor
    recorded_at_millis: Millis
    binding_digest: Digest


class ExperienceRegisterRequest(ScopedRequest):
    request: ExperienceRequest


class ExperienceReadRequest(ScopedRequest):
    attempt_id: Id


class ExperienceReportRequest(ExperienceReadRequest):
    command: ExperienceCommand


class ExperienceEventReadRequest(ExperienceReadRequest):
    event_id: Id


class ExperienceHistoryRequest(ExperienceReadRequest):
    query: ExperienceHistoryQuery


class ExperienceLineageRequest(ExperienceReadRequest):
    max_depth: EventCount


class ExperienceExportRequest(ScopedRequest):
    selection: ExperienceSelection


class ExperienceBindRequest(ExperienceReadRequest):
    binding: ExperienceLink


class ExperienceBindingReadRequest(ExperienceReadRequest):
    binding_id: Id


class ExperienceReceiptResponse(ApiResponse):
    receipt: ExperienceReceipt


class ExperienceResponse(ApiResponse):
    experience: ExperienceAttempt


class ExperienceEventResponse(ApiResponse):
    event: ExperienceEvent


class ExperienceHistoryResponse(ApiResponse):
    page: ExperiencePage


class ExperienceLineageResponse(ApiResponse):
    lineage: ExperienceLineage


class ExperienceExportResponse(ApiResponse):
    export: ExperienceExport


class ExperienceBindingResponse(ApiResponse):
    binding: ExperienceBinding
