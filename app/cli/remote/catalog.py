"""`summary`, `list`, `search`, `show`, `evidence` and `suspend`: what the agents retained."""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.cli.common import print_json
from app.cli.remote import resources
from app.cli.remote.options import Agent, Json, JsonLines, Limit, Project
from app.cli.remote.outline import outline
from app.cli.remote.resources import LARGEST_SCAN, Kind, Where, find_entry, locate, scope_part
from app.cli.remote.service import connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude, moment, say

if TYPE_CHECKING:
    from learning_ledger.models import CompanyLearningEvidenceKind

commands = typer.Typer()

_EVIDENCE_OF: dict[str, CompanyLearningEvidenceKind] = {
    "experience": "experience_event",
    "procedure": "evaluation_submission",
    "strategy": "evaluation_submission",
    "tool_development": "tool_development_event",
}

KindArgument = Annotated[Kind, typer.Argument(metavar="KIND", help="The kind of resource.")]
IdArgument = Annotated[str, typer.Argument(metavar="ID", help="Its id, as `list` shows it.")]
Mission = Annotated[
    str | None, typer.Option(metavar="ID", help="Only in this mission; '' for none.")
]
Visibility = Annotated[
    resources.Visibility | None, typer.Option(metavar="shared|private", help="Only one of the two.")
]
Owner = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only what is private to this person.")
]
Status = Annotated[
    str | None,
    typer.Option("--status", metavar="STATUS", help="Only with this status; `summary` has them."),
]

_ENTRY: Columns = {
    "id": lambda entry: entry.resource.id,
    "status": attrgetter("status"),
    "project": lambda entry: scope_part(entry, "project_id"),
    "agent": lambda entry: scope_part(entry, "agent_id"),
    "mission": lambda entry: scope_part(entry, "mission_id"),
    "owner": lambda entry: entry.resource.private_subject_id,
    "title": attrgetter("title"),
}


@commands.command()
def summary(as_json: JsonLines = False) -> None:
    """Count the resources by kind and status."""
    with connect() as ledger:
        counts = ledger.catalog.summarize().counts
    columns = {name: attrgetter(name) for name in ("kind", "status", "count")}
    print_listing(counts, columns, as_json=as_json, empty="The company has no resources yet.")


@commands.command("list")
def list_resources(
    kind: KindArgument,
    project: Project = None,
    agent: Agent = None,
    mission: Mission = None,
    visibility: Visibility = None,
    owner: Owner = None,
    status: Status = None,
    text: Annotated[
        str | None,
        typer.Option("--text", metavar="TEXT", help="Only with this in the title or the id."),
    ] = None,
    limit: Limit = None,
    as_json: JsonLines = False,
) -> None:
    """List every resource of one kind.

    This walks the whole kind. To find a few among many, `search` is quicker. A resource that is
    listed is not thereby approved.
    """
    with connect() as ledger:
        where = Where(project, agent, mission, visibility, owner)
        entries = resources.scan(ledger, kind, where, text)
        matching = (entry for entry in entries if status in (None, entry.status))
        print_listing(matching, _ENTRY, as_json=as_json, limit=limit, cut_last=True)


@commands.command()
def search(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORDS]...", help="Each must begin a word of the title or the id."),
    ] = None,
    kind: Annotated[Kind | None, typer.Option(help="Only of this kind.")] = None,
    project: Project = None,
    agent: Agent = None,
    mission: Mission = None,
    visibility: Visibility = None,
    owner: Owner = None,
    status: Status = None,
    limit: Limit = None,
    as_json: JsonLines = False,
) -> None:
    """Find resources of any kind, newest first."""
    columns: Columns = {"kind": lambda entry: entry.resource.kind, **_ENTRY}
    with connect() as ledger:
        where = Where(project, agent, mission, visibility, owner)
        text = " ".join(words) if words else None
        entries = resources.search(ledger, kind, where, text, status)
        print_listing(entries, columns, as_json=as_json, limit=limit, cut_last=True)


@commands.command()
def show(
    kind: KindArgument,
    id: IdArgument,
    project: Project = None,
    agent: Agent = None,
    mission: Mission = None,
    visibility: Visibility = None,
    owner: Owner = None,
    as_json: Json = False,
) -> None:
    """Show one resource whole.

    The options of a scope are needed only if several scopes have the id.
    """
    with connect() as ledger:
        entry = find_entry(ledger, kind, id, Where(project, agent, mission, visibility, owner))
        resource = entry.resource
        answer = ledger.catalog.read(resource=resource)
    if as_json:
        print_json(answer.to_dict())
        return
    place = {**dict(resource.scope or {}), "owner": resource.private_subject_id}
    say(f"{kind} {id} ({entry.status}{', redacted' if entry.redacted else ''})", bold=True)
    for line in outline({name: value for name, value in place.items() if value is not None}):
        say(line)
    say()
    for line in outline(_present_first(answer.details.to_dict()["record"])):
        say(line)


def _present_first(record: dict[str, Any]) -> dict[str, Any]:
    """A receipt keeps the state in which the resource began, which would be taken for today's."""
    if "candidate" in record:
        return {"procedure": _present_first(record["procedure"]), "candidate": record["candidate"]}
    return dict(sorted(record.items(), key=lambda member: member[0] == "receipt"))


@commands.command()
def evidence(
    kind: Annotated[
        Literal["experience", "procedure", "strategy", "tool_development"],
        typer.Argument(metavar="KIND", help="The kind of resource."),
    ],
    id: IdArgument,
    project: Project = None,
    agent: Agent = None,
    mission: Mission = None,
    visibility: Visibility = None,
    owner: Owner = None,
    limit: Limit = None,
    as_json: JsonLines = False,
) -> None:
    """List the evaluations or events behind a resource's status."""
    columns: Columns = {
        "id": lambda entry: entry.evidence.id,
        "status": attrgetter("status"),
        "recorded": lambda entry: moment(entry.recorded_at_millis),
        "title": attrgetter("title"),
    }
    with connect() as ledger:
        resource = locate(ledger, kind, id, Where(project, agent, mission, visibility, owner))
        entries = ledger.catalog.query_evidence(
            resource=resource, kind=_EVIDENCE_OF[kind], **LARGEST_SCAN
        )
        empty = "It has no evidence yet."
        print_listing(entries, columns, as_json=as_json, limit=limit, empty=empty, cut_last=True)


@commands.command()
def suspend(
    kind: Annotated[
        Literal["procedure", "strategy"],
        typer.Argument(metavar="KIND", help="The kind of resource."),
    ],
    id: IdArgument,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the record.")],
    project: Project = None,
    agent: Agent = None,
    mission: Mission = None,
    visibility: Visibility = None,
    owner: Owner = None,
    as_json: Json = False,
) -> None:
    """Take a procedure or a strategy out of use, for good.

    One that is still a candidate is rejected.
    """
    with connect() as ledger:
        resource = locate(ledger, kind, id, Where(project, agent, mission, visibility, owner))
        answer = ledger.catalog.suspend(resource=resource, reason=reason)
    conclude(answer, f"The {kind} {id} is out of use.", as_json=as_json)
