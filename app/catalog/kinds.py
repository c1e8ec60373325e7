"""The kinds that the catalog shows."""

from typing import Any

from app.registry.kinds import CONTEXT, POLICY
from app.store.records.kind import Kind
from app.tools.kinds import ARTIFACT, EXECUTOR

RESOURCE_KINDS: dict[str, Kind[Any]] = {
    kind.name: kind for kind in (ARTIFACT, POLICY, CONTEXT, EXECUTOR)
}
