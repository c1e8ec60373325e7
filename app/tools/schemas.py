"""Executors and artifacts."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, WithJsonSchema, model_validator

from app.core.bounds import invalid, out_of_bounds
from app.core.digest import encode
from app.core.marks import AnyContent, Content, Ref
from app.core.scope import Actor
from app.core.types import (
    MAX_U64,
    Between,
    Digest,
    Id,
    Items,
    Matching,
    Millis,
    Model,
    Text,
    Text2048,
    Utf8,
    canonical_json,
)
from app.web.schemas import ApiRequest, ApiResponse, ScopedRequest

MAX_SCHEMA_BYTES = 8192

REPAIR_PAIR = "parent_artifact_id and repair_evidence_ref must be given together or not at all"


def _json_schema(value: Any) -> Any:
    if not isinstance(value, dict | bool):
        raise invalid("must be a JSON object or a boolean")
    schema = canonical_json(value)
    if len(encode(schema)) > MAX_SCHEMA_BYTES:
        out_of_bounds(f"must be at most {MAX_SCHEMA_BYTES} bytes as compact JSON")
    return schema


Image = Annotated[Ref, Matching("sha256:[0-9a-f]{64}", "sha256: and 64 lowercase hex digits")]
JsonSchema = Annotated[
    AnyContent,
    AfterValidator(_json_schema),
    WithJsonSchema(
        {
            "anyOf": [{"type": "object", "additionalProperties": True}, {"type": "boolean"}],
            "description": f"A JSON Schema of at most {MAX_SCHEMA_BYTES} bytes, never compiled.",
        }
    ),
]


class ToolProfile(Model):
    id: Id
    subject_id: Id
    """The only subject that may report on requests for this executor."""
    runtime_image_digest: Image
    environment_revision: Text
    permissions_revision: Text
    max_cost_units: Annotated[int, Between(1, MAX_U64)]
    max_latency_ms: Annotated[int, Between(1, MAX_U64)]


class ToolExecutor(Model):
    schema_version: Literal[1] = 1
    tenant: Ref
    profile: ToolProfile
    profile_digest: Digest
    actor: Actor
    recorded_at_millis: Millis


class ToolProposal(Model):
    id: Id
    source: Annotated[str, Utf8(24_576), Content]
    dependency_lock: Annotated[str, Utf8(8192, blank=True), Content]
    runtime_image_digest: Image
    entrypoint: Text
    input_schema: JsonSchema
    output_schema: JsonSchema
    source_refs: Annotated[list[Text2048], Items(1, 32)]
    parent_artifact_id: Id | None = None
    repair_evidence_ref: Text2048 | None = None

    @model_validator(mode="after")
    def _repairs_another(self) -> Self:
        if (self.parent_artifact_id is None) != (self.repair_evidence_ref is None):
            out_of_bounds(REPAIR_PAIR)
        if self.parent_artifact_id == self.id:
            out_of_bounds("parent_artifact_id must not be the artifact's own id")
        return self


class ToolArtifact(Model):
    schema_version: Literal[1] = 1
    tenant: Ref
    namespace: Ref
    proposal: ToolProposal
    artifact_digest: Digest
    source_digest: Digest
    dependency_digest: Digest
    actor: Actor
    recorded_at_millis: Millis


class ToolExecutorRegisterRequest(ApiRequest):
    profile: ToolProfile


class ToolExecutorResponse(ApiResponse):
    executor: ToolExecutor


class ToolArtifactRegisterRequest(ScopedRequest):
    artifact: ToolProposal


class ToolArtifactReadRequest(ScopedRequest):
    artifact_id: Id


class ToolArtifactResponse(ApiResponse):
    artifact: ToolArtifact
