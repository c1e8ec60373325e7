"""`people`, `export` and `forget`: what is held on a person."""

from operator import itemgetter
from typing import Annotated, Any

import typer

from app.cli.common import Yes, print_json, tell
from app.cli.remote.erasing import UNKNOWN, erase
from app.cli.remote.options import DryRun, Exact, JsonLines, Limit, Project, User
from app.cli.remote.service import connect
from app.cli.remote.tables import print_listing
from app.client.errors import Unreachable

commands = typer.Typer()

UserArgument = Annotated[
    str, typer.Argument(metavar="USER", help="The person's exact id, as `people` shows it.")
]
OneProject = Annotated[
    str | None, typer.Option(metavar="ID", help="Only in this project. By default, in every one.")
]


@commands.command()
def people(
    user: User = None, project: Project = None, limit: Limit = None, as_json: JsonLines = False
) -> None:
    """List the people on whom something is held, by agent."""
    columns = {
        "user": itemgetter("user_id"),
        "project": itemgetter("project_id"),
        "agent": itemgetter("agent_id"),
        "ledger rows": itemgetter("rows"),
    }
    with connect() as service:
        found = service.post_all("/company/learners/query", user_id=user, project_id=project)
        print_listing(found, columns, as_json=as_json, limit=limit)


@commands.command()
def export(user: UserArgument, project: OneProject = None, exact: Exact = False) -> None:
    """Print all that is held on a person, as JSON Lines."""
    last: Any = {}

    def receive(line: Any) -> None:
        nonlocal last
        last = line
        print_json(line)

    with connect() as service:
        service.stream(
            "/company/learners/export", receive, user_id=user, project_id=project, exact=exact
        )
    if "counts" not in last:
        raise Unreachable("the export was cut short, so what was printed is not all; run it again")
    if not last["known"]:
        tell(UNKNOWN)


@commands.command()
def forget(
    user: UserArgument,
    project: OneProject = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    exact: Exact = False,
) -> None:
    """Erase a person for good.

    It shows what would go and what would stay, asks, and then prints the receipt as JSON. Data
    about the person is refused from then on.
    """
    where = "every project" if project is None else f"the project {project}"
    request: dict[str, object] = {"user_id": user, "project_id": project, "exact": exact}
    with connect() as service:
        act = f"forget {user} in {where}"
        erase(service, "/company/learners/forget", request, act, dry_run=dry_run, yes=yes)
