"""`people`, `export` and `forget`: what is held on a person."""

from functools import partial
from operator import attrgetter
from typing import Annotated

import typer

from app.cli.common import Yes, print_json, tell
from app.cli.remote.erasing import UNKNOWN, erase
from app.cli.remote.options import DryRun, Exact, JsonLines, Limit, Project, User
from app.cli.remote.service import LARGEST_PAGE, connect
from app.cli.remote.tables import print_listing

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
        "user": attrgetter("user_id"),
        "project": attrgetter("project_id"),
        "agent": attrgetter("agent_id"),
        "ledger rows": attrgetter("rows"),
    }
    with connect() as ledger:
        found = ledger.review.query_learners(user_id=user, project_id=project, limit=LARGEST_PAGE)
        print_listing(found, columns, as_json=as_json, limit=limit)


@commands.command()
def export(user: UserArgument, project: OneProject = None, exact: Exact = False) -> None:
    """Print all that is held on a person, as JSON Lines."""
    known = True
    with connect() as ledger:
        for line in ledger.erasure.export(user_id=user, project_id=project, exact=exact):
            print_json(line.to_dict())
            known = getattr(line, "known", known)
    if not known:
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
    with connect() as ledger:
        erasure = partial(ledger.erasure.forget, user_id=user, project_id=project, exact=exact)
        act = f"forget {user} in {where}"
        erase(erasure, act, route="learners/forget", dry_run=dry_run, yes=yes)
