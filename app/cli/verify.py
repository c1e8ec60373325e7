"""`verify`, and what it shares with the verification of an image."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from app.cli.common import CompanyArgument, counted, print_json, read_file, require_name, with_store
from app.core.text import printable

if TYPE_CHECKING:
    from app.store import Store
    from app.store.verify.report import Problem, Report
    from app.store.verify.scan import OnProgress

commands = typer.Typer()

CheckpointOption = Annotated[
    Path | None,
    typer.Option(
        "--checkpoint",
        metavar="FILE",
        readable=False,
        help="A file with the note of an earlier checkpoint, which the ledger must agree with.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]


@commands.command()
def verify(
    company: CompanyArgument, checkpoint: CheckpointOption = None, as_json: JsonOption = False
) -> None:
    """Check a company's chains, stored rows and Merkle tree. Exits with 1 if it finds a fault."""
    from app.audit.verifying import verify_company

    require_name(company, "COMPANY")
    note = read_checkpoint(checkpoint)

    async def run(store: "Store") -> "Report":
        with progress_bar("Verifying") as progress:
            return await verify_company(await store.company(company), note, progress)

    finish(with_store(run), as_json=as_json)


def read_checkpoint(path: Path | None) -> str | None:
    from app.store.tree.checkpoints import MAX_NOTE_BYTES, require_checkpoint

    if path is None:
        return None
    saved = read_file(path, "checkpoint", MAX_NOTE_BYTES, limit=f"{MAX_NOTE_BYTES} bytes")
    # A note begins in ASCII, as JSON does, so the same rule gives its encoding.
    note = saved.decode(json.detect_encoding(saved), errors="replace")
    require_checkpoint(note, str(path))
    return note


@contextmanager
def progress_bar(title: str) -> Iterator["OnProgress | None"]:
    """A bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda progress: bar.update(task, completed=progress.done, total=progress.total)


def finish(report: "Report", *, as_json: bool) -> NoReturn:
    """Prints the report, and exits with its verdict."""
    from app.audit.verifying import report_line

    if as_json:
        print_json(report_line(report))
    else:
        advice = dict.fromkeys(f"What to do: {problem.advice}" for problem in report.problems)
        for line in (*map(_describe, report.problems), *advice, _summary(report)):
            sys.stdout.buffer.write(printable(line).encode() + b"\n")
    raise typer.Exit(0 if report.ok else 1)


def _describe(problem: "Problem") -> str:
    parts = (("chain", problem.chain_key), ("row", problem.row_id))
    place = ", ".join(f"{name} {value}" for name, value in parts if value is not None)
    return f"{problem.item}: {problem.reason}" + (f" [{place}]" if place else "")


def _summary(report: "Report") -> str:
    from app.store.verify.report import MAX_PROBLEMS

    read = (
        f"{counted(report.rows, 'ledger row')} on {counted(report.chains, 'chain')}, "
        f"{report.erased_rows:,} erased"
    )
    if report.ok:
        return f"Sound: {read}."
    at_least = "at least " if len(report.problems) == MAX_PROBLEMS else ""
    return f"Not sound: {at_least}{counted(len(report.problems), 'problem')} in {read}."
