"""Driving the snapshot routes."""

import json

from app.memory.documents import DOCUMENTS
from tests.support.api import succeeded


async def take(company, **members):
    return (await company.admin.ok("/company/snapshots", **members))["snapshot"]


async def listed(company):
    return succeeded(await company.admin.get("/company/snapshots", limit=100))["page"]["items"]


async def roll_back(company, snapshot=None, **members):
    members |= {"snapshot_id": snapshot["id"]} if snapshot else {}
    return (await company.admin.ok("/company/snapshots/rollback", **members))["rollback"]


async def undo(company, rollback, **members):
    return await roll_back(company, snapshot_id=rollback["undo_snapshot_id"], **members)


async def memory(company):
    """Every document's body, by table, project, agent, user and id."""
    return {tuple(row[:5]): json.loads(row.body) for row in await company.rows(DOCUMENTS)}
