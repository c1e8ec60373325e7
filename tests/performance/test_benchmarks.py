"""`scripts/bench` at toy size. Its times mean nothing here, so none is held to its target."""

import math
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.postgres import find_programs, need
from tests.support.processes import environment

ROOT = Path(__file__).parents[2]
BENCHMARKS = {path.stem for path in ROOT.glob("bench/[a-z]*.py")} - {"qualification", "locomo"}
UNTIMED_COUNTS = {"changes", "documents", "records"}


@pytest.mark.parametrize("database", ["postgresql", "sqlite"])
def test_every_benchmark_runs_and_gives_figures(database):
    need(shutil.which("wrk"), "wrk")
    if database == "postgresql":
        need(find_programs(), "PostgreSQL")
    done = subprocess.run(
        [sys.executable, "-m", "bench", "--records", "1000", "--database", database],
        cwd=ROOT,
        env=environment({}),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    announced = {line.removeprefix(f"{database}: ") for line in done.stderr.splitlines()}
    assert announced >= BENCHMARKS
    rows = [line.split("|") for line in done.stdout.splitlines() if f"| {database} " in line]
    assert len(rows) > len(BENCHMARKS)
    for _, work, _, median, _, target, *_ in rows:
        figure, *unit = median.split()
        if UNTIMED_COUNTS.intersection(unit):
            assert "MISSED" not in target, work
        elif unit != ["requests"]:  # Those are refusals, whose number depends on the clock.
            # Work that was refused or skipped gives a zero.
            assert 0 < float(figure) < math.inf, work
