import argparse
import asyncio
import signal
import sys
import time
from collections import Counter

import uvloop

from bench.soak.journal import Journal
from bench.soak.rig import open_rig
from bench.soak.run import Plan, Soak
from tests.support.postgres import find_programs

_FULL = {"postgresql": Plan(100_000, 50, 100), "sqlite": Plan(10_000, 20, 20)}
_MOST_SHOWN = 30


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/soak",
        description="Writes through faults, on servers and a database of its own on loopback. "
        "Exits with 1 unless exactly what was acknowledged is stored.",
    )
    parser.add_argument("--database", choices=_FULL, default="postgresql")
    parser.add_argument("--writes", type=int, help="at least so many are acknowledged")
    parser.add_argument("--faults", type=int)
    parser.add_argument("--forgets", type=int, help="in each of the two companies")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=60, help="fail if it takes longer")
    parser.add_argument(
        "--lossy",
        action="store_true",
        help="let PostgreSQL acknowledge commits that it has not written, to see the run fail",
    )
    options = parser.parse_args()
    if options.database == "postgresql" and not find_programs():
        parser.error("PostgreSQL was not found: install it, or give --database sqlite")
    if options.lossy and options.database != "postgresql":
        parser.error("--lossy needs PostgreSQL")
    plan = Plan(
        **{
            name: default if getattr(options, name) is None else getattr(options, name)
            for name, default in vars(_FULL[options.database]).items()
        }
    )
    if min(plan.writes, plan.faults, plan.forgets) < 1:
        parser.error("--writes, --faults and --forgets must be at least 1")
    try:
        problems = uvloop.run(_run(options, plan))
    except TimeoutError:
        sys.exit(f"Failed: not finished in {options.minutes:g} minutes.")
    except (KeyboardInterrupt, asyncio.CancelledError):
        sys.exit("Interrupted.")
    for problem in problems[:_MOST_SHOWN]:
        print(problem)
    if problems:
        sys.exit(f"Failed: {len(problems):,} problems.")
    print("Passed.")


async def _run(options: argparse.Namespace, plan: Plan) -> list[str]:
    # The servers run in sessions of their own, and would outlive a plain exit.
    for number in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, asyncio.current_task().cancel)
    settings = {"synchronous_commit": "off", "wal_writer_delay": "10s"} if options.lossy else {}
    async with (
        asyncio.timeout(options.minutes * 60),
        open_rig(options.database, plan.seed, **settings) as rig,
    ):
        began = time.monotonic()
        soak = Soak(rig, plan, lambda line: _tell(f"{time.monotonic() - began:5.0f} s {line}"))
        await soak.load()
        _summarize(soak.journal, time.monotonic() - began)
        return await soak.problems()


def _tell(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _summarize(journal: Journal, seconds: float) -> None:
    accounts = journal.accounts
    lines = {
        "load": f"{seconds:.0f} s",
        "acknowledged writes": _tally(journal.writes),
        "reads checked at once": f"{journal.reads:,}",
        "drills": _tally(journal.drills),
        "faults": _tally(journal.faults),
        "retries": _tally(journal.retries),
        "longest request, with its retries": f"{journal.longest_wait:.1f} s",
        "people forgotten": sum(len(account.forgotten) for account in accounts),
        "writes refused for that": journal.refused,
        "texts redacted": sum(account.redactions for account in accounts),
        "snapshots": sum(len(account.snapshot_ids) for account in accounts),
        "checkpoints": sum(len(account.checkpoints) for account in accounts),
        "events followed": f"{sum(len(account.followed) for account in accounts):,}",
        "webhook deliveries so far": f"{sum(len(each.receiver.requests) for each in accounts):,}",
        "facts to find": f"{sum(account.expected().total() for account in accounts):,}",
    }
    for name, value in lines.items():
        print(f"{name}: {value}", flush=True)


def _tally(counts: Counter[str]) -> str:
    parts = ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
    return f"{counts.total():,} ({parts})"


if __name__ == "__main__":
    main()
