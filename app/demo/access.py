"""The keys and scopes with which the demo's agents write."""

from learning_ledger import AsyncLedger
from learning_ledger.models import Capability, CredentialSpecInputDict, ScopeInputDict, Visibility


async def new_key(admin: AsyncLedger, subject_id: str, *capabilities: Capability) -> AsyncLedger:
    """A client whose key holds in every scope."""
    spec: CredentialSpecInputDict = {
        "subject_id": subject_id,
        "capabilities": capabilities,
        "grants": [],
        "scope_policy": {
            "version": "company_scopes_v1",
            "projects": {"mode": "all"},
            "agents": {"mode": "all"},
            "missions": {"mode": "all"},
            "allow_unassigned_mission": True,
            "visibilities": ["private", "shared"],
        },
    }
    return admin.with_token((await admin.credentials.issue(spec=spec)).secret)


def scope(project_id: str, agent_id: str, visibility: Visibility = "shared") -> ScopeInputDict:
    return {"project_id": project_id, "agent_id": agent_id, "visibility": visibility}
