"""`freeze` and `agents`: stopping what is learned."""

from operator import itemgetter
from typing import Annotated, Any

import typer

from app.cli.common import Yes, confirm, tell
from app.cli.remote.options import Exact, Json, JsonLines, Limit, Project, Reason
from app.cli.remote.service import Service, connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude, moment
from app.client.errors import Missing
from app.core.errors import InvalidRequest

commands = typer.Typer()
freeze_commands = typer.Typer(help="Stop learning, and let it go on.", no_args_is_help=True)
commands.add_typer(freeze_commands, name="freeze")

_FREEZES = "/company/freezes"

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
    exact: Exact = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Refuse new learning for the company, an agent or one person."""
    target, mode = _target(company, project, agent, user), _mode(off)
    request = {"target": target, "mode": mode, "reason": reason, "exact": exact}
    with connect() as service:
        if not (yes or exact or service.post(_FREEZES, **request, dry_run=True)["known"]):
            tell(f"This company does not know {_describe(target)}. Is it misspelt?")
            confirm("Freeze that name all the same?")
        answer = service.post(_FREEZES, **request)
    if yes and not answer["known"]:
        tell(f"This company did not know {_describe(target)}.")
    conclude(answer, f"Learning is {mode} for {_describe(target)}.", as_json=as_json)


@freeze_commands.command()
def lift(
    company: WholeCompany = False,
    agent: OneAgent = None,
    user: OneUser = None,
    project: UsersProject = None,
    unnamed: Annotated[
        str | None,
        typer.Option(metavar="HASH", help="One that a restore brought back without its name."),
    ] = None,
    off: Off = False,
    id: Annotated[
        str | None,
        typer.Option("--id", metavar="ID", help="Only if `freeze list` still shows this id."),
    ] = None,
    exact: Exact = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Lift a freeze. Name it with the options that set it."""
    if unnamed and (company or project or agent or user):
        raise InvalidRequest("give --unnamed alone, or the freeze's names without it")
    by_hash = unnamed and {"type": "unnamed", "hash": unnamed}
    target, mode = by_hash or _target(company, project, agent, user), _mode(off)
    with connect() as service:
        if id is None and (seen := _find(service, target, mode)):
            id = seen["id"]
            if seen["earlier"] and not yes:
                _ask_about_all(seen)
        # Where none was seen, no id matches: a freeze that came meanwhile stays.
        request = {"target": target, "mode": mode, "freeze_id": id or "none", "exact": exact}
        answer = service.post(f"{_FREEZES}/lift", **request)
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
        "since": lambda freeze: moment(_settings(freeze)[-1]["created_at_millis"]),
        "id": itemgetter("id"),
        "reason": _reasons,
    }
    with connect() as service:
        freezes = service.get_all(_FREEZES)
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


def _find(service: Service, target: Any, mode: str) -> Any:
    freezes = service.get_all(_FREEZES, user_id=target.get("user_id"))
    return next(
        (each for each in freezes if (each["target"], each["mode"]) == (target, mode)), None
    )


def _ask_about_all(freeze: Any) -> None:
    tell("This freeze was set more than once:")
    for each in _settings(freeze):
        who = each.get("set_by_account") or each["set_by"]
        tell(f"  {moment(each['created_at_millis'])} by {who}: {each['reason'] or 'no reason'}")
    confirm("Lift it for all of these?")


def _settings(freeze: Any) -> list[Any]:
    """Newest first."""
    return [freeze, *freeze["earlier"]]


def _reasons(freeze: Any) -> str | None:
    return " / ".join(each["reason"] for each in _settings(freeze) if each["reason"]) or None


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
    if target["type"] == "unnamed":
        return f"unnamed {target['hash']}"
    if target["type"] == "agent":
        return f"agent {target['agent_id']}"
    return f"{target['user_id']} with agent {target['agent_id']} in {target['project_id']}"
