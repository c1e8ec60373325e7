"""Values that the routes' examples share, so that one example leads to the next."""

SCOPE = {"project_id": "billing", "agent_id": "clerk", "mission_id": None, "visibility": "shared"}
IMAGE = "sha256:" + "a" * 64
DIGEST = "5f" * 32
