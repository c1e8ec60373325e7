"""The options that several commands take."""

from typing import Annotated

import typer

from app.core.capabilities import Role

Project = Annotated[str | None, typer.Option(metavar="ID", help="Only in this project.")]
Agent = Annotated[str | None, typer.Option(metavar="ID", help="Only of this agent.")]
User = Annotated[str | None, typer.Option(metavar="NAME", help="Only about this person.")]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the record.")]
Limit = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Stop after this many. By default, all."),
]
JsonLines = Annotated[bool, typer.Option("--json", help="Print each as a line of JSON.")]
Json = Annotated[bool, typer.Option("--json", help="Print the service's answer as JSON.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")
]
Exact = Annotated[
    bool, typer.Option("--exact", help="Mean the names as typed, even if one is nearly another.")
]
RoleOption = Annotated[
    Role | None,
    typer.Option(
        help="An auditor sees activity and proofs, and no content. A viewer reads everything. "
        "A reviewer also decides, freezes and rolls back. Privacy reads, audits and erases."
    ),
]
