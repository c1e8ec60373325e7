"""Load from wrk, on loopback, for a fixed time."""

import asyncio
import json
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

CONNECTIONS = 16
UNIQUE = "@id@"
"""Stands in a body for a value that is new in every request."""

_SCRIPT = Path(__file__).with_name("requests.lua")


@dataclass(frozen=True)
class Outcome:
    requests: int
    seconds: float
    p99_millis: float
    refused: int
    lost: int

    @property
    def per_second(self) -> float:
        return self.requests / self.seconds


@dataclass(frozen=True)
class Load:
    url: str
    secret: str
    bodies: Sequence[dict[str, object]]
    """Sent in turn."""

    async def run(
        self, seconds: int, *, connections: int = CONNECTIONS, may_be_refused: bool = False
    ) -> Outcome:
        if not shutil.which("wrk"):
            raise SystemExit("error: the load tool `wrk` was not found; install it")
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
            file.writelines(
                json.dumps({"contract_version": 1} | each) + "\n" for each in self.bodies
            )
            file.flush()
            command = [
                *("wrk", "--threads=1", f"--connections={connections}", f"--duration={seconds}"),
                *("--timeout=120", f"--script={_SCRIPT}"),
                *("-H", f"Authorization: Bearer {self.secret}"),
                *("-H", "Content-Type: application/json"),
                *(self.url, "--", file.name, f"r{secrets.token_hex(4)}x"),
            ]
            output = await asyncio.to_thread(subprocess.check_output, command, text=True)
        outcome = Outcome(**json.loads(output.splitlines()[-1]))
        assert may_be_refused or not (outcome.refused or outcome.lost), f"{self.url}: {outcome}"
        return outcome
