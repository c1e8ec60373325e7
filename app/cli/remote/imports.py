"""`import mem0` and `import langgraph`."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import typer

from app.cli.common import counted, print_json, require_name, tell
from app.cli.exit_codes import ExitCode
from app.cli.remote.options import DryRun
from app.cli.remote.service import connect
from app.core.errors import InvalidRequest

if TYPE_CHECKING:
    from app.importing.reading import ExportFile
    from app.importing.records import Refusal
    from app.importing.sources import Source
    from app.importing.staging import Staged

T = TypeVar("T")

_RECORDS_PER_LINE = 5000
# A long import should outlast a restart of the service.
_RETRIES = 6

commands = typer.Typer()
import_commands = typer.Typer(help="Bring in memory from mem0 or LangGraph.", no_args_is_help=True)
commands.add_typer(import_commands, name="import")

File = Annotated[Path, typer.Argument(metavar="FILE", help="JSON or JSON Lines, in UTF-8.")]
Project = Annotated[str, typer.Option(metavar="ID", help="The project that gets the values.")]
Agent = Annotated[str, typer.Option(metavar="ID", help="The agent that gets the values.")]
Zone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="Of the dates that have none, as in UTC or Europe/Berlin."),
]


@import_commands.command()
def mem0(
    file: File, project: Project, agent: Agent, timezone: Zone = None, dry_run: DryRun = False
) -> None:
    """Import what mem0's get_all() gave, each record as a value of its user."""
    from app.importing.sources import Mem0

    _import(Mem0(), file, project, agent, timezone, dry_run)


@import_commands.command()
def langgraph(
    file: File,
    project: Project,
    agent: Agent,
    user_label: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Which label names the user, counting from 0."),
    ] = None,
    user_prefix: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LABEL",
            help="Only namespaces that begin so have a user. Repeat it for a longer prefix.",
        ),
    ] = None,
    no_users: Annotated[
        bool, typer.Option("--no-users", help="All is the agent's own, and no forget reaches it.")
    ] = False,
    timezone: Zone = None,
    dry_run: DryRun = False,
) -> None:
    """Import a LangGraph store's items, each as Item.dict() gave it."""
    from app.importing.sources import LangGraph

    if no_users == (user_label is not None):
        raise InvalidRequest("say whose the items are, with either --user-label N or --no-users")
    if no_users and user_prefix:
        raise InvalidRequest("--user-prefix needs --user-label")
    _import(LangGraph(user_label, user_prefix or ()), file, project, agent, timezone, dry_run)


def _import(
    source: Source, path: Path, project: str, agent: str, timezone: str | None, dry_run: bool
) -> None:
    from app.importing.reading import ExportFile
    from app.importing.sending import Accepted, Sender
    from app.importing.staging import staging

    require_name(project, "--project")
    require_name(agent, "--agent")
    counts = {"imported": 0, "unchanged": 0, "refused": 0}

    def refuse(refusal: Refusal) -> None:
        counts["refused"] += 1
        name = "" if refusal.key is None else f" ({refusal.key[:80]})"
        tell(f"refused: record {refusal.number}{name}: {refusal.cause}")

    with staging(source, _zone(timezone)) as staged, connect(retries=_RETRIES) as ledger:
        sender = Sender(ledger, project, agent, dry_run=dry_run)
        sender.require_capabilities()
        file, read = ExportFile(path, source.list_member), 0
        for read, entry in enumerate(_with_progress(file, "Reading"), 1):
            if refusal := staged.add(read, entry):
                refuse(refusal)
        _describe(file, staged, read)
        title, total = "Checking" if dry_run else "Importing", read - counts["refused"]
        try:
            for outcome in _with_progress(sender.send(staged), title, total):
                if isinstance(outcome, Accepted):
                    counts[outcome] += 1
                else:
                    refuse(outcome)
        except BaseException:
            if counts["imported"] and not dry_run:
                done = counted(counts["imported"], "record")
                tell(f"Stopped after importing {done}. The same command goes on from there.")
            raise
    if dry_run:
        tell("This was a dry run: nothing was changed.")
    print_json(counts)
    raise typer.Exit(ExitCode.FAILED if counts["refused"] else ExitCode.DONE)


def _zone(name: str | None) -> ZoneInfo | None:
    try:
        return None if name is None else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidRequest(f"--timezone: {name} is no zone such as Europe/Berlin") from None


def _describe(file: ExportFile, staged: Staged, read: int) -> None:
    # A name shows at once whether --user-label points at the right label.
    users, first = staged.users()
    example = "" if first is None else f', such as "{first}"'
    tell(f"Read {counted(read, 'record')} of {counted(users, 'user')}{example}.")
    if file.missing_pages > 0:
        tell("warning: the file names a `next` page that it does not hold; import that too")
    if file.has_relations:
        tell("warning: the graph under `relations` is not imported")


def _with_progress(items: Iterable[T], title: str, total: int | None = None) -> Iterator[T]:
    """A bar on a terminal, and elsewhere a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            yield from bar.track(items, total, description=title)
        return
    for done, item in enumerate(items, 1):
        yield item
        if done % _RECORDS_PER_LINE == 0:
            tell(f"{title}: {done:,}" + ("" if total is None else f" of {total:,}"))
