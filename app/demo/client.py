"""The demo is filled through the API, so it holds nothing that an agent could not have written."""

from dataclasses import dataclass
from typing import Any

import httpx

from app.core.capabilities import Capability
from app.core.errors import SetupError


@dataclass(frozen=True)
class Client:
    http: httpx.AsyncClient
    secret: str

    async def post(self, path: str, **members: object) -> Any:
        response = await self.http.post(
            f"/api/v1{path}",
            json={"contract_version": 1, **members},
            headers={"Authorization": f"Bearer {self.secret}"},
        )
        if response.is_error:
            raise SetupError(f"the demo's request to {path} was refused: {response.text}")
        return response.json()

    async def key(self, subject_id: str, *capabilities: Capability) -> "Client":
        """Issues a key that holds in every scope."""
        everything = {"mode": "all"}
        policy = {
            "version": "company_scopes_v1",
            "projects": everything,
            "agents": everything,
            "missions": everything,
            "allow_unassigned_mission": True,
            "visibilities": ["private", "shared"],
        }
        spec = {
            "subject_id": subject_id,
            "capabilities": capabilities,
            "grants": [],
            "scope_policy": policy,
        }
        return Client(self.http, (await self.post("/credentials", spec=spec))["secret"])


def scope(project_id: str, agent_id: str, visibility: str = "shared") -> dict[str, str]:
    return {"project_id": project_id, "agent_id": agent_id, "visibility": visibility}
