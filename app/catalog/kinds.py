"""The kinds that the catalog shows."""

from typing import Any

from app.experiences.kinds import EXPERIENCE, EXPERIENCE_EVENT
from app.procedures.kinds import EVALUATION_SUBMISSION, PAIRED_EVALUATION, PROCEDURE, STRATEGY
from app.records.kind import Kind
from app.registry.kinds import CONTEXT, POLICY
from app.tools.development.kinds import DEVELOPMENT, DEVELOPMENT_EVENT
from app.tools.kinds import ARTIFACT, EXECUTOR


def _by_name(*kinds: Kind[Any]) -> dict[str, Kind[Any]]:
    return {kind.name: kind for kind in kinds}


RESOURCE_KINDS = _by_name(
    EXPERIENCE, PROCEDURE, STRATEGY, ARTIFACT, DEVELOPMENT, POLICY, CONTEXT, EXECUTOR
)
EVIDENCE_KINDS = _by_name(
    EVALUATION_SUBMISSION, PAIRED_EVALUATION, EXPERIENCE_EVENT, DEVELOPMENT_EVENT
)
