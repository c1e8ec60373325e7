"""`snapshot` and `checkpoint`: positions in the ledger, to return to and to verify against."""

from __future__ import annotations

import sys
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import Yes, confirm, counted, tell
from app.cli.remote.options import Agent, DryRun, Exact, Json, JsonLines, Limit, Project, User
from app.cli.remote.outline import name_of
from app.cli.remote.service import LARGEST_PAGE, connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude, moment, say

if TYPE_CHECKING:
    from learning_ledger.models import SnapshotRollback

commands = typer.Typer()
snapshot_commands = typer.Typer(
    help="Mark a moment, and return learned memory to it.", no_args_is_help=True
)
commands.add_typer(snapshot_commands, name="snapshot")


@snapshot_commands.command()
def take(
    label: Annotated[str | None, typer.Option(metavar="TEXT", help="What to know it by.")] = None,
    persist: Annotated[
        bool, typer.Option("--persist", help="Have the service write an image as well.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Take a snapshot, and print its id."""
    with connect() as ledger:
        answer = ledger.snapshots.take(label=label, persist=persist)
    conclude(answer, answer.snapshot.id, as_json=as_json)


@snapshot_commands.command("list")
def list_snapshots(limit: Limit = None, as_json: JsonLines = False) -> None:
    """List the snapshots, newest first."""
    columns: Columns = {
        "id": attrgetter("id"),
        "taken": lambda snapshot: moment(snapshot.created_at_millis),
        "origin": attrgetter("origin"),
        "label": attrgetter("label"),
    }
    with connect() as ledger:
        snapshots = ledger.snapshots.list(limit=LARGEST_PAGE)
        empty = "There is no snapshot yet."
        print_listing(snapshots, columns, as_json=as_json, limit=limit, empty=empty, cut_last=True)


@snapshot_commands.command()
def rollback(
    id: Annotated[str, typer.Argument(metavar="ID", help="As `snapshot list` shows it.")],
    project: Project = None,
    agent: Agent = None,
    user: User = None,
    exact: Exact = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Return learned memory to a snapshot, after showing what would change."""
    part = {"project_id": project, "agent_id": agent, "user_id": user}
    with connect() as ledger:
        roll_back = partial(
            ledger.snapshots.roll_back,
            snapshot_id=id,
            project_id=project,
            agent_id=agent,
            user_id=user,
            exact=exact,
        )
        answer = roll_back(dry_run=True)
        _preview(answer.rollback, part)
        if not answer.known:
            tell("This company does not know one of these names. Is it misspelt?")
        if dry_run:
            conclude(answer, "That was a dry run: nothing was changed.", as_json=as_json)
            return
        if not yes:
            confirm("Roll back?")
        answer = roll_back(plan=answer.plan)
    done = answer.rollback
    sentence = f"Restored {counted(done.restored, 'document')} and removed {done.removed:,}."
    if undo := done.undo_snapshot_id:
        sentence += f" To undo this, roll back to {undo}."
    conclude(answer, sentence, as_json=as_json)


@commands.command()
def checkpoint() -> None:
    """Print a signed checkpoint, to verify against later."""
    with connect() as ledger:
        signed = ledger.audit.checkpoint().checkpoint
    if sys.stdout.isatty():
        for line in signed.note.splitlines():
            say(line)
    else:
        # The signature covers these very bytes.
        sys.stdout.buffer.write(signed.note.encode())
        sys.stdout.flush()
    tell(f"Its verifier key is {signed.verifier_key}")


def _preview(rollback: SnapshotRollback, part: dict[str, str | None]) -> None:
    named = [f"{field.removesuffix('_id')} {name}" for field, name in part.items() if name]
    tell(
        f"Rolling {', '.join(named) or 'the whole company'} back to "
        f"{moment(rollback.snapshot.created_at_millis)} restores "
        f"{counted(rollback.restored, 'document')} and removes {rollback.removed:,}."
    )
    for change in rollback.changes:
        place = filter(None, (change.project_id, change.agent_id, change.user_id))
        name = name_of(change.table, change.id, change.before, change.after)
        tell(f"  {change.action:8}  {change.table}  {name}  ({', '.join(place)})")
        if change.changed_by_others:
            tell("    Another project or agent changed it too, and loses that change.")
    if unlisted := rollback.restored + rollback.removed - len(rollback.changes):
        tell(f"  and {unlisted:,} more")
    tell_left_alone(rollback)
    if rollback.activated_since:
        tell("These became active since, and stay so until you `suspend` them:")
    for resource in rollback.activated_since:
        tell(f"  {resource.kind} {resource.id}")
    if rollback.more_activated:
        tell("  and more")


def tell_left_alone(rollback: SnapshotRollback) -> None:
    if rollback.left_alone:
        tell(f"It leaves {counted(rollback.left_alone, 'document')} alone, whose past is erased:")
    for left in rollback.past_retention:
        place = filter(None, (left.project_id, left.agent_id, left.user_id))
        tell(f"  {left.table}  {left.id}  ({', '.join(place)})")
