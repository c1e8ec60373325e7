"""`freeze` and `agents`: stopping what is learned."""

from __future__ import annotations

from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import Yes, confirm, tell
from app.cli.remote.options import Exact, Json, JsonLines, Limit, Project, Reason
from app.cli.remote.service import LARGEST_PAGE, connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude, moment
from app.core.errors import InvalidRequest
from learning_ledger.errors import NotFound

if TYPE_CHECKING:
    from learning_ledger import Ledger
    from learning_ledger.models import (
        Freeze,
        FreezeAgentTarget,
        FreezeCompanyTarget,
        FreezeLearnerTarget,
        FreezeMode,
        FreezeSetting,
        FreezeUnnamedTarget,
    )

    Target = FreezeCompanyTarget | FreezeAgentTarget | FreezeLearnerTarget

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
    exact: Exact = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Refuse new learning for the company, an agent or one person."""
    target, mode = _target(company, project, agent, user), _mode(off)
    with connect() as ledger:
        freeze = partial(ledger.freezes.set, target=target, mode=mode, reason=reason, exact=exact)
        if not (yes or exact or freeze(dry_run=True).known):
            tell(f"This company does not know {_describe(target)}. Is it misspelt?")
            confirm("Freeze that name all the same?")
        answer = freeze()
    if yes and not answer.known:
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
    from learning_ledger.models import FreezeUnnamedTarget

    if unnamed and (company or project or agent or user):
        raise InvalidRequest("give --unnamed alone, or the freeze's names without it")
    by_hash = FreezeUnnamedTarget(type="unnamed", hash=unnamed) if unnamed else None
    target, mode = by_hash or _target(company, project, agent, user), _mode(off)
    with connect() as ledger:
        if id is None and (seen := _find(ledger, target, mode)):
            id = seen.id
            if seen.earlier and not yes:
                _ask_about_all(seen)
        # Where none was seen, no id matches: a freeze that came meanwhile stays.
        answer = ledger.freezes.lift(target=target, mode=mode, freeze_id=id or "none", exact=exact)
    if not answer.lifted:
        raise NotFound(
            f"{_describe(target)} is not set to {mode}; see `learning-ledger freeze list`"
        )
    conclude(answer, f"Lifted the mode {mode} from {_describe(target)}.", as_json=as_json)


@freeze_commands.command("list")
def list_freezes(as_json: JsonLines = False) -> None:
    """List the freezes that are set."""
    columns: Columns = {
        "covers": lambda freeze: _describe(freeze.target),
        "mode": attrgetter("mode"),
        "since": lambda freeze: moment(_settings(freeze)[-1].created_at_millis),
        "id": attrgetter("id"),
        "reason": _reasons,
    }
    with connect() as ledger:
        freezes = ledger.freezes.list(limit=LARGEST_PAGE)
        print_listing(freezes, columns, as_json=as_json, empty="Nothing is frozen.", cut_last=True)


@commands.command()
def agents(project: Project = None, limit: Limit = None, as_json: JsonLines = False) -> None:
    """List the agents, and whether each may learn."""
    columns = {
        "project": attrgetter("project_id"),
        "agent": attrgetter("agent_id"),
        "learning": attrgetter("mode"),
    }
    with connect() as ledger:
        found = ledger.review.query_agents(project_id=project, limit=LARGEST_PAGE)
        print_listing(found, columns, as_json=as_json, limit=limit)


def _find(ledger: Ledger, target: Target | FreezeUnnamedTarget, mode: FreezeMode) -> Freeze | None:
    user_id = target.user_id if target.type == "learner" else None
    freezes = ledger.freezes.list(user_id=user_id, limit=LARGEST_PAGE)
    return next((each for each in freezes if (each.target, each.mode) == (target, mode)), None)


def _ask_about_all(freeze: Freeze) -> None:
    tell("This freeze was set more than once:")
    for each in _settings(freeze):
        who = each.set_by_account or each.set_by
        tell(f"  {moment(each.created_at_millis)} by {who}: {each.reason or 'no reason'}")
    confirm("Lift it for all of these?")


def _settings(freeze: Freeze) -> list[Freeze | FreezeSetting]:
    """Newest first."""
    return [freeze, *freeze.earlier]


def _reasons(freeze: Freeze) -> str | None:
    return " / ".join(each.reason for each in _settings(freeze) if each.reason) or None


def _mode(off: bool) -> FreezeMode:
    return "off" if off else "frozen"


def _target(company: bool, project: str | None, agent: str | None, user: str | None) -> Target:
    from learning_ledger.models import FreezeAgentTarget, FreezeCompanyTarget, FreezeLearnerTarget

    match company, project, agent, user:
        case True, None, None, None:
            return FreezeCompanyTarget(type="company")
        case False, None, str(agent), None:
            return FreezeAgentTarget(type="agent", agent_id=agent)
        case False, str(project), str(agent), str(user):
            return FreezeLearnerTarget(
                type="learner", project_id=project, agent_id=agent, user_id=user
            )
    raise InvalidRequest("give --company; or --agent; or --user with --project and --agent")


def _describe(target: Target | FreezeUnnamedTarget) -> str:
    if target.type == "company":
        return "the company"
    if target.type == "unnamed":
        return f"unnamed {target.hash}"
    if target.type == "agent":
        return f"agent {target.agent_id}"
    return f"{target.user_id} with agent {target.agent_id} in {target.project_id}"
