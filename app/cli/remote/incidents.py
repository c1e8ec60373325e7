"""`trace`, `contain` and `uncontain`: where a bad memory spread, and taking it back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, TypedDict

import typer

from app.cli.common import Yes, confirm, counted, tell
from app.cli.remote.catalog import Mission, Owner, Visibility
from app.cli.remote.options import Agent, DryRun, Json, Project
from app.cli.remote.outline import name_of
from app.cli.remote.resources import Where, locate
from app.cli.remote.service import connect
from app.cli.remote.snapshots import tell_left_alone
from app.cli.remote.terminal import conclude, moment, say
from app.core.errors import InvalidRequest

if TYPE_CHECKING:
    from learning_ledger import Ledger
    from learning_ledger.models import (
        CompanyLearningResource,
        ContainedDocument,
        Containment,
        SnapshotDocumentChange,
        Trace,
        TraceChange,
    )

commands = typer.Typer()

Origin = Annotated[
    str, typer.Argument(metavar="ID", help="A change's id, or with --procedure a procedure's.")
]
IsProcedure = Annotated[
    bool, typer.Option("--procedure", help="Start from the procedure or strategy with this id.")
]

_DEEPEST_INDENT = 20
_LEFT = {
    "history_erased": "its document's earlier body is no longer stored",
    "outside_store": "it wrote to a store outside the service",
}


class _Origin(TypedDict, total=False):
    change_id: str
    resource: CompanyLearningResource


@commands.command()
def trace(
    id: Origin,
    procedure: IsProcedure = False,
    project: Project = None,
    agent: Agent = None,
    mission: Mission = None,
    visibility: Visibility = None,
    owner: Owner = None,
    limit: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many sessions and changes to list.")
    ] = 1000,
    as_json: Json = False,
) -> None:
    """Show who was shown a change, and what they proposed afterwards."""
    with connect() as ledger:
        origin = _origin(ledger, id, procedure, Where(project, agent, mission, visibility, owner))
        answer = ledger.incidents.trace(**origin, limit=limit)
    found = answer.trace
    if not as_json:
        _show(found)
    reach = f"{counted(found.session_count, 'session')} and {counted(found.change_count, 'change')}"
    conclude(answer, f"It could have influenced {reach}.", as_json=as_json)
    if found.truncated:
        tell("This is not the whole trace: it shows what is nearest to the origin.")
    for each in found.untraced_agents:
        tell(
            f"The agent {each.agent_id} in {each.project_id} has written without naming a session, "
            f"last at {moment(each.last_written_at_millis)}. Such changes cannot be followed."
        )


@commands.command()
def contain(
    id: Origin,
    spared: Annotated[
        list[str] | None,
        typer.Option("--except", metavar="ID", help="A change that is innocent. Can be repeated."),
    ] = None,
    procedure: IsProcedure = False,
    project: Project = None,
    agent: Agent = None,
    mission: Mission = None,
    visibility: Visibility = None,
    owner: Owner = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Take back a change and all of its trace, after showing what would change."""
    with connect() as ledger:
        origin = _origin(ledger, id, procedure, Where(project, agent, mission, visibility, owner))
        send = partial(ledger.incidents.contain, **origin, except_=spared or [])
        answer = send(dry_run=True)
        _preview(answer.containment)
        if dry_run:
            conclude(answer, "That was a dry run: nothing was changed.", as_json=as_json)
            return
        if not yes:
            confirm("Contain it?")
        answer = send(plan=answer.plan)
    done = answer.containment
    sentence = (
        f"Restored {counted(done.restored, 'document')}, removed {done.removed:,} and rejected "
        f"{counted(len(done.rejected), 'change')}. "
        f"To undo it: learning-ledger uncontain {done.undo_snapshot_id}"
    )
    conclude(answer, sentence, as_json=as_json)


@commands.command()
def uncontain(
    id: Annotated[str, typer.Argument(metavar="ID", help="The snapshot that `contain` named.")],
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Move back the documents that a containment moved. What it rejected stays rejected."""
    with connect() as ledger:
        answer = ledger.incidents.undo(snapshot_id=id, dry_run=True)
        shown = answer.rollback
        tell(f"This restores {counted(shown.restored, 'document')} and removes {shown.removed:,}.")
        _list_moves(shown.changes, shown.restored + shown.removed)
        tell_left_alone(shown)
        if dry_run:
            conclude(answer, "That was a dry run: nothing was changed.", as_json=as_json)
            return
        if not yes:
            confirm("Undo the containment?")
        answer = ledger.incidents.undo(snapshot_id=id, plan=answer.plan)
    done = answer.rollback
    sentence = f"Restored {counted(done.restored, 'document')} and removed {done.removed:,}."
    conclude(answer, sentence, as_json=as_json)


def _origin(ledger: Ledger, id: str, is_procedure: bool, where: Where) -> _Origin:
    if is_procedure:  # A strategy has a procedure of the same id.
        return {"resource": locate(ledger, "procedure", id, where)}
    if where != Where(None, None, None, None, None):
        raise InvalidRequest("the options that name a scope go with --procedure; a trace has none")
    return {"change_id": id}


def _show(found: Trace) -> None:
    origin = found.origin
    say(f"{origin.kind} {origin.name} ({origin.status})", bold=True)
    session = f", session {origin.session_id}" if origin.session_id else ""
    say(f"agent {origin.agent_id} in project {origin.project_id}{session}")
    for act, actor in (("proposed", origin.key), ("kept", origin.reviewer)):
        if actor:
            key = f"{actor.subject_id} (key {actor.credential_id})"
            say(f"{act} by {key}, {moment(actor.at_millis)}")

    if found.sessions:
        say()
        say("Sessions that were shown it", bold=True)
    for each in found.sessions:
        place = ", ".join(filter(None, (each.project_id, each.agent_id, each.user_id)))
        say(f"  {moment(each.shown_at_millis)}  {each.session_id}  ({place})")

    if found.changes:
        say()
        say("Changes that followed", bold=True)
    following: defaultdict[str | None, list[TraceChange]] = defaultdict(list)
    for change in reversed(found.changes):
        following[change.followed_from].append(change)
    waiting = following[origin.change_id]
    while waiting:
        change = waiting.pop()
        say(
            f"{'  ' * min(change.depth, _DEEPEST_INDENT)}{change.id}  {change.verdict:8}  "
            f"{change.kind} {change.name}  ({change.project_id}, {change.agent_id})"
        )
        waiting += following[change.id]
    say()


def _preview(shown: Containment) -> None:
    tell(
        f"Containing it restores {counted(shown.restored, 'document')}, removes {shown.removed:,} "
        f"and rejects {counted(len(shown.rejected), 'pending change')}."
    )
    _list_moves(shown.documents, shown.restored + shown.removed)
    for each in shown.left:
        tell(f"The change {each.change_id} is left to you: {_LEFT.get(each.reason, each.reason)}.")
    if shown.still_active:
        tell(f"The procedure {shown.still_active.id} stays active until you `suspend` it.")


def _list_moves(moves: Sequence[ContainedDocument | SnapshotDocumentChange], total: int) -> None:
    for move in moves:
        place = filter(None, (move.project_id, move.agent_id, move.user_id))
        name = name_of(move.table, move.id, move.before, move.after)
        tell(f"  {move.action:8}  {move.table}  {name}  ({', '.join(place)})")
        if move.changed_by_others:
            tell("    Others have edited it since, and lose that work.")
    if unlisted := total - len(moves):
        tell(f"  and {unlisted:,} more")
