from app.core.errors import (
    IdempotencyConflict,
    LearningFrozen,
    QuotaExceeded,
    RecordNotFound,
    UserForgotten,
)
from app.core.types import Id
from app.records.reading import read
from app.tools import service
from app.tools.kinds import ARTIFACT, EXECUTOR
from app.tools.schemas import (
    ToolArtifactReadRequest,
    ToolArtifactRegisterRequest,
    ToolArtifactResponse,
    ToolExecutorRegisterRequest,
    ToolExecutorResponse,
)
from app.web.examples import IMAGE, SCOPE
from app.web.permissions import needs
from app.web.routing import Call, Router

router = Router("/api/v1/tools", tag="Tools")

PROFILE_EXAMPLE = {
    "id": "sandbox",
    "subject_id": "builder",
    "runtime_image_digest": IMAGE,
    "environment_revision": "staging-4",
    "permissions_revision": "no-network-1",
    "max_cost_units": 1000,
    "max_latency_ms": 60000,
}
ARTIFACT_EXAMPLE = {
    "id": "csv-fix",
    "source": "def run(text):\n    return text.replace(';', ',')\n",
    "dependency_lock": "",
    "runtime_image_digest": IMAGE,
    "entrypoint": "run",
    "input_schema": {"type": "string"},
    "output_schema": {"type": "string"},
    "source_refs": ["ticket:482"],
}


@router.post(
    "/executors",
    needs("tool_admin"),
    refusals=[IdempotencyConflict, QuotaExceeded],
    example={"profile": PROFILE_EXAMPLE},
)
async def tool_register_executor(
    call: Call, body: ToolExecutorRegisterRequest
) -> ToolExecutorResponse:
    """Register an executor.

    The same id with an equal profile returns the first record.
    """
    return ToolExecutorResponse(executor=await service.register_executor(call.caller, body.profile))


@router.get("/executors/{id:text}", needs("tool_admin"), refusals=[RecordNotFound])
async def tool_read_executor(call: Call, id: Id) -> ToolExecutorResponse:
    """Read an executor."""
    executor = await read(call.caller.company, EXECUTOR.at(None, id), "id")
    return ToolExecutorResponse(executor=executor)


@router.post(
    "/artifacts",
    needs("tool_develop"),
    refusals=[RecordNotFound, IdempotencyConflict, LearningFrozen, UserForgotten, QuotaExceeded],
    example={"scope": SCOPE, "artifact": ARTIFACT_EXAMPLE},
)
async def tool_register_artifact(
    call: Call, body: ToolArtifactRegisterRequest
) -> ToolArtifactResponse:
    """Register a tool's source.

    The same id with an equal proposal returns the first record. The service never runs the code.
    """
    space = call.caller.space(body.scope)
    artifact = await service.register_artifact(call.caller, space, body.artifact)
    return ToolArtifactResponse(artifact=artifact)


@router.post(
    "/artifacts/read",
    needs("tool_read"),
    refusals=[RecordNotFound],
    example={"scope": SCOPE, "artifact_id": "csv-fix"},
)
async def tool_read_artifact(call: Call, body: ToolArtifactReadRequest) -> ToolArtifactResponse:
    """Read an artifact, with its source."""
    address = ARTIFACT.at(call.caller.space(body.scope), body.artifact_id)
    return ToolArtifactResponse(artifact=await read(call.caller.company, address, "artifact_id"))
