"""`import mem0` of one JSON list: its memory at two sizes, and being interrupted and run again."""

import asyncio
import json
import random
import signal
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

from bench.support.commands import cost_of
from bench.support.harness import Bench, main
from bench.support.ratios import Result
from learning_ledger import AsyncLedger
from tests.support.deployment import Deployment
from tests.support.processes import COMMAND, environment

_RECORDS_PER_USER = 100
_WORDS = [f"word{nth}" for nth in range(5000)]


async def measure(bench: Bench) -> list[Result]:
    many = bench.scaled(100_000, least=1000)
    filled = await bench.company(0, name=f"bench-import-{uuid.uuid4().hex[:8]}")
    with tempfile.TemporaryDirectory() as folder:
        small, large = (_export(Path(folder), count) for count in (many // 10, many))
        async with bench.serving() as served:
            key = await served.client(filled.secret).key("bench")
            client = bench.deployment.with_variables(
                LEDGER_URL=served.server.url, LEDGER_TOKEN=key.secret
            )
            was_killed = await _interrupt(client, key.ledger, large)
            # An import cannot take turns with another, so the small one runs on either side.
            few = await cost_of(client, *_arguments(small, "before"))
            whole = await cost_of(client, *_arguments(large, "large"))
            later = await cost_of(client, *_arguments(small, "after"))
            began = time.perf_counter()
            summary, progress = await asyncio.to_thread(_run, client, large)
            again = time.perf_counter() - began
    assert bench.is_toy or (was_killed and f"Importing: 5,000 of {many:,}" in progress), progress
    return [
        Result(
            f"Peak memory of importing {many:,} records, over a tenth of them",
            [whole.peak_megabytes / few.peak_megabytes],
            at_most=1.2,
            detail=f"{whole.peak_megabytes:.0f} MB against {few.peak_megabytes:.0f} MB",
        ),
        Result(
            "Time of that import, over a tenth",
            [whole.seconds / few.seconds, whole.seconds / later.seconds],
            at_most=12,
            detail=f"{whole.seconds:.1f} s against {few.seconds:.1f} s and {later.seconds:.1f} s",
        ),
        Result(
            "Time of importing it again, over the first time",
            [again / whole.seconds],
            detail=f"{again:.1f} s",
        ),
        Result(
            "Records missing after an interrupted import is run again",
            [many - summary["unchanged"]],
            at_most=0,
            unit="records",
        ),
    ]


def _export(folder: Path, count: int) -> Path:
    """On one line, with the users' records mixed."""
    chance = random.Random(count)
    records = [
        {
            "id": str(uuid.UUID(int=chance.getrandbits(128))),
            "memory": " ".join(chance.choices(_WORDS, k=12)),
            "hash": f"{chance.getrandbits(128):032x}",
            "metadata": {"source": "chat"},
            "created_at": "2025-01-31T09:30:00.123456+00:00",
            "updated_at": None,
            "user_id": f"user-{nth % (count // _RECORDS_PER_USER)}",
        }
        for nth in range(count)
    ]
    path = folder / f"{count}.json"
    path.write_text(json.dumps(records))
    return path


def _arguments(file: Path, agent: str) -> list[str]:
    return ["import", "mem0", str(file), "--project", "bench", "--agent", agent]


def _start(client: Deployment, file: Path) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [*COMMAND, *_arguments(file, "large")],
        env=environment(client.variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


async def _interrupt(client: Deployment, ledger: AsyncLedger, file: Path) -> bool:
    """Kills it after its second user, so that the next run has nearly all the work to do."""
    scope = {"project_id": "bench", "agent_id": "large", "visibility": "shared"}
    with _start(client, file) as process:
        while process.poll() is None:
            if [each async for each in ledger.values.namespaces(scope=scope, user_id="user-1")]:
                process.send_signal(signal.SIGKILL)
            await asyncio.sleep(0.2)
    return process.returncode == -signal.SIGKILL


def _run(client: Deployment, file: Path) -> tuple[dict[str, int], str]:
    """Its summary and its progress."""
    with _start(client, file) as process:
        summary, progress = process.communicate()
    return json.loads(summary), progress


if __name__ == "__main__":
    main(measure)
