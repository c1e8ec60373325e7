"""A worker's memory under the largest records and bodies that the API allows. Linux only."""

import asyncio
import re
import secrets
from pathlib import Path

from bench.support.harness import Bench, Served, main
from bench.support.load import UNIQUE, Load
from bench.support.ratios import Result
from tests.support import procedures, samples
from tests.support.api import SHARED
from tests.support.conversations import Conversation, user

_INSTRUCTIONS = "x" * 64_000
_MESSAGE = "x" * 1_040_000
_CONNECTIONS_EACH = 4
_EXPORT = "/company/learners/export"


async def measure(bench: Bench) -> list[Result]:
    filled = await bench.company(0, name=f"memory-{secrets.token_hex(4)}")
    async with bench.serving() as served:
        loads = await maximal_loads(served, filled.secret)
        resident = []
        for _ in range(2 * bench.rounds):
            seconds = bench.load_seconds
            await asyncio.gather(
                *(each.run(seconds, connections=_CONNECTIONS_EACH) for each in loads)
            )
            resident.append(megabytes(served, "VmHWM"))
    halfway, peak = resident[bench.rounds - 1], resident[-1]
    return [
        Result("A worker's peak memory", [peak], at_most=bench.target(200), unit="MB"),
        Result(
            "That peak, against the peak half-way through",
            [peak / halfway],
            detail=f"after {2 * bench.rounds * bench.load_seconds} s of load",
        ),
        await export_of_large_messages(bench, filled.secret),
    ]


async def export_of_large_messages(bench: Bench, secret: str) -> Result:
    count = bench.scaled(120, least=3)
    async with bench.serving() as served:
        writer = await served.client(secret).key("engine")
        for _ in range(count):
            await Conversation(writer, "erins").append(user(_MESSAGE), started_by="erin")
    async with bench.serving() as served:
        admin, peaks = served.client(secret), []
        for user_id in ("nobody", "erin"):
            exported = await admin.post(_EXPORT, user_id=user_id, project_id=None)
            exported.raise_for_status()
            peaks.append(megabytes(served, "VmHWM"))
    return Result(
        "Peak memory with an export of large messages, against an empty export",
        [peaks[1] / peaks[0]],
        detail=f"{peaks[1] - peaks[0]:.0f} MB more for {count} messages of 1 MB",
    )


async def maximal_loads(served: Served, secret: str) -> list[Load]:
    """Writing and reading procedures of 64 kB in pages of 4 MiB, and messages of 1 MiB."""
    admin = served.client(secret)
    await admin.ok("/learning/policies", id="standard", definition=samples.policy())
    await admin.ok("/learning/contexts", id="invoices", context=samples.context())
    writer = await admin.key("engine")
    proposal = procedures.proposal(id=UNIQUE, instructions=_INSTRUCTIONS)
    thread = {"scope": SHARED, "thread": "long"}
    messages = [{"who": "user", "text": _MESSAGE}]
    append = thread | {"request_id": UNIQUE, "started_by": None, "messages": messages}
    api = f"{served.server.url}/api/v1"
    return [
        Load(f"{api}/learning/proposals", writer.secret, [{"scope": SHARED, "proposal": proposal}]),
        Load(
            f"{api}/company/learning/query", secret, [{"query": {"kind": "procedure", "limit": 50}}]
        ),
        Load(f"{api}/conversations/append", writer.secret, [append]),
        Load(f"{api}/conversations/read", writer.secret, [thread]),
    ]


def megabytes(served: Served, field: str) -> float:
    status = Path(f"/proc/{served.server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) * 1024 / 1e6


if __name__ == "__main__":
    main(measure)
