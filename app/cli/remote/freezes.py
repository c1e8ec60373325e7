"""`freeze` and `agents`: stopping what is learned."""

from operator import itemgetter
from typing import Annotated, Any

import typer

from app.cli.remote.options import Json, JsonLines, Limit, Project, Reason
from app.cli.remote.service import connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude, moment
from app.client.errors import Missing
from app.core.errors import InvalidRequest

commands = typer.Typer()
freeze_commands = typer.Typer(help="Stop learning, and let it go on.", no_args_is_help=True)
commands.add_typer(freeze_commands, name="freeze")

WholeCompany = Annotated[bool, typer.Option("--company", help="The whole company.")]
OneAgent = Annotated[
    str | None,
    typer.Option(metavar="ID", help="This agent, in every project unless --user is given."),
]
OneUser = Annotated[
    str | None, typer.Option(metavar="NAME", help="This person. Needs --project and --agent.")
]
UsersProject = Annotated[str | None, typer.Option(metavar="ID", help="The project of --user.")]
Off = Annotated[
    bool, typer.Option("--off", help="The stronger mode, which also withholds what was learned.")
]


@freeze_commands.command("set")
def set_freeze(
    company: WholeCompany = False,
    agent: OneAgent = None,
    user: OneUser = None,
    project: UsersProject = None,
    off: Off = False,
    reason: Reason = None,
    as_json: Json = False,
) -> None:
    """Refuse new learning for the company, an agent or one person."""
    target, mode = _target(company, project, agent, user), _mode(off)
    with connect() as service:
        answer = service.post("/company/freezes", target=target, mode=mode, reason=reason)
    conclude(answer, f"Learning is {mode} for {_describe(target)}.", as_json=as_json)


@freeze_commands.command()
def lift(
    company: WholeCompany = False,
    agent: OneAgent = None,
    user: OneUser = None,
    project: UsersProject = None,
    off: Off = False,
    as_json: Json = False,
) -> None:
    """Lift a freeze. Name it with the options that set it."""
    target, mode = _target(company, project, agent, user), _mode(off)
    with connect() as service:
        answer = service.post("/company/freezes/lift", target=target, mode=mode)
    if not answer["lifted"]:
        raise Missing(
            f"{_describe(target)} is not set to {mode}; see `learning-ledger freeze list`"
        )
    conclude(answer, f"Lifted the mode {mode} from {_describe(target)}.", as_json=as_json)


@freeze_commands.command("list")
def list_freezes(as_json: JsonLines = False) -> None:
    """List the freezes that are set."""
    columns: Columns = {
        "covers": lambda freeze: _describe(freeze["target"]),
        "mode": itemgetter("mode"),
        "since": lambda freeze: moment(freeze["created_at_millis"]),
        "reason": itemgetter("reason"),
    }
    with connect() as service:
        freezes = service.get_all("/company/freezes")
        print_listing(freezes, columns, as_json=as_json, empty="Nothing is frozen.", cut_last=True)


@commands.command()
def agents(project: Project = None, limit: Limit = None, as_json: JsonLines = False) -> None:
    """List the agents, and whether each may learn."""
    columns = {
        "project": itemgetter("project_id"),
        "agent": itemgetter("agent_id"),
        "learning": itemgetter("mode"),
    }
    with connect() as service:
        found = service.post_all("/company/agents/query", project_id=project)
        print_listing(found, columns, as_json=as_json, limit=limit)


def _mode(off: bool) -> str:
    return "off" if off else "frozen"


def _target(company: bool, project: str | None, agent: str | None, user: str | None) -> Any:
    match company, project, agent, user:
        case True, None, None, None:
            return {"type": "company"}
        case False, None, str(), None:
            return {"type": "agent", "agent_id": agent}
        case False, str(), str(), str():
            return {"type": "learner", "project_id": project, "agent_id": agent, "user_id": user}
    raise InvalidRequest("give --company; or --agent; or --user with --project and --agent")


def _describe(target: Any) -> str:
    if target["type"] == "company":
        return "the company"
    if target["type"] == "agent":
        return f"agent {target['agent_id']}"
    return f"{target['user_id']} with agent {target['agent_id']} in {target['project_id']}"
