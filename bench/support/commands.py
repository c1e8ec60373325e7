"""The time and the memory that one run of the command takes, its start-up included."""

import asyncio
import os
import subprocess
import sys
from typing import NamedTuple

from tests.support.deployment import Deployment
from tests.support.processes import COMMAND, environment

# Linux counts in a child's peak what its parent held at the fork, so a small process starts it.
_WATCH_CHILD = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float


async def cost_of(deployment: Deployment, *arguments: object) -> Cost:
    watched = await asyncio.to_thread(
        subprocess.run,
        [sys.executable, "-c", _WATCH_CHILD, *COMMAND, *map(str, arguments)],
        env=environment(deployment.variables),
        capture_output=True,
        text=True,
    )
    assert watched.returncode == 0, watched.stderr
    seconds, peak = map(float, watched.stdout.split())
    unit = 1 if os.uname().sysname == "Darwin" else 1024
    return Cost(seconds, peak * unit / 1e6)
