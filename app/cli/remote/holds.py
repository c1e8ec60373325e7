"""`hold`: keeping data from every erasure."""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import Yes, confirm, tell
from app.cli.remote.options import Exact, Json, JsonLines
from app.cli.remote.service import LARGEST_PAGE, connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude, moment
from app.core.errors import InvalidRequest

if TYPE_CHECKING:
    from learning_ledger.models import Hold, HoldCompanyTarget, HoldProjectTarget, HoldUserTarget

commands = typer.Typer()
hold_commands = typer.Typer(help="Place and release legal holds.", no_args_is_help=True)
commands.add_typer(hold_commands, name="hold")


@hold_commands.command()
def place(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the record.")],
    company: Annotated[bool, typer.Option("--company", help="The whole company.")] = False,
    project: Annotated[str | None, typer.Option(metavar="ID", help="This project.")] = None,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="This person, in every project.")
    ] = None,
    exact: Exact = False,
    as_json: Json = False,
) -> None:
    """Keep the data of the company, a project or a person from every erasure."""
    target = _target(company, project, user)
    with connect() as ledger:
        answer = ledger.holds.place(target=target, reason=reason, exact=exact)
    covered = _covered(answer.hold)
    if not answer.known:
        tell(f"This company does not know {covered}. Is it misspelt?")
    conclude(answer, f"The hold {answer.hold.id} covers {covered}.", as_json=as_json)


@hold_commands.command("list")
def list_holds(as_json: JsonLines = False) -> None:
    """List the holds that are in force, newest first."""
    columns: Columns = {
        "id": attrgetter("id"),
        "covers": _covered,
        "since": lambda hold: moment(hold.created_at_millis),
        "reason": attrgetter("reason"),
    }
    with connect() as ledger:
        holds = ledger.holds.list(limit=LARGEST_PAGE)
        print_listing(holds, columns, as_json=as_json, empty="Nothing is held.", cut_last=True)


@hold_commands.command()
def release(
    id: Annotated[str, typer.Argument(metavar="ID", help="As `hold list` shows it.")],
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Release a hold. What retention and expiry passed over goes at the next heartbeat."""
    with connect() as ledger:
        for hold in () if yes else ledger.holds.list(limit=LARGEST_PAGE):
            if hold.id == id:
                tell(f"This hold covers {_covered(hold)}: {hold.reason}")
                confirm("What is past its retention will then be erased. Release it?")
        answer = ledger.holds.release(hold_id=id)
    sentence = "Released." if answer.released else "It was released already."
    conclude(answer, sentence, as_json=as_json)


def _target(
    company: bool, project: str | None, user: str | None
) -> HoldCompanyTarget | HoldProjectTarget | HoldUserTarget:
    from learning_ledger.models import HoldCompanyTarget, HoldProjectTarget, HoldUserTarget

    match company, project, user:
        case True, None, None:
            return HoldCompanyTarget(type="company")
        case False, str(project), None:
            return HoldProjectTarget(type="project", project_id=project)
        case False, None, str(user):
            return HoldUserTarget(type="user", user_id=user)
    raise InvalidRequest("give one of --company, --project and --user")


def _covered(hold: Hold) -> str:
    target = hold.target
    if target.type == "company":
        return "the company"
    if target.type == "project":
        return f"the project {target.project_id}"
    if target.type == "user":
        return f"the person {target.user_id}"
    return "a project or a person unknown since a restore"
