"""`retention`: how long records are kept."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import Yes, confirm, counted, print_json, tell
from app.cli.remote.options import Agent, DryRun, Exact, Json, JsonLines, Project
from app.cli.remote.service import connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude
from learning_ledger.errors import NotFound

if TYPE_CHECKING:
    from learning_ledger import Ledger
    from learning_ledger.models import RetentionRule

commands = typer.Typer()
retention_commands = typer.Typer(help="Say how long records are kept.", no_args_is_help=True)
commands.add_typer(retention_commands, name="retention")

RuleType = Annotated[
    str, typer.Argument(metavar="TYPE", help="messages, history, documents or exposures.")
]


@retention_commands.command("list")
def list_rules(as_json: JsonLines = False) -> None:
    """List the rules."""
    columns: Columns = {
        "type": attrgetter("type"),
        "days": lambda rule: f"{rule.days:.10g}",
        "project": attrgetter("project_id"),
        "agent": attrgetter("agent_id"),
    }
    with connect() as ledger:
        rules = ledger.retention.read().rules
    print_listing(rules, columns, as_json=as_json, empty="There is no rule: everything is kept.")


@retention_commands.command("set")
def set_rule(
    type: RuleType,
    days: Annotated[float, typer.Argument(metavar="DAYS", help="How long they are kept.")],
    project: Project = None,
    agent: Agent = None,
    exact: Exact = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Add a rule or change its days, after showing what the rules would then erase."""
    from learning_ledger.models import RetentionRule

    with connect() as ledger:
        others, _, revision = _rules_but(ledger, type, project, agent)
        rules = [*others, RetentionRule(type=type, days=days, project_id=project, agent_id=agent)]
        _save(ledger, rules, revision, exact=exact, dry_run=dry_run, yes=yes, as_json=as_json)


@retention_commands.command()
def remove(
    type: RuleType,
    project: Project = None,
    agent: Agent = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Remove a rule. Its records fall to a wider rule, if there is one."""
    with connect() as ledger:
        others, was_set, revision = _rules_but(ledger, type, project, agent)
        if not was_set:
            raise NotFound("there is no such rule; see `learning-ledger retention list`")
        _save(ledger, others, revision, exact=False, dry_run=dry_run, yes=yes, as_json=as_json)


@retention_commands.command()
def run(dry_run: DryRun = False, yes: Yes = False) -> None:
    """Apply the rules now, and print the counts and the receipt."""
    with connect() as ledger:
        answer = ledger.retention.run(dry_run=True)
        _describe(answer.erased, answer.held)
        if not dry_run:
            if not yes and any(answer.erased.values()):
                confirm("This cannot be undone. Erase them now?")
            answer = ledger.retention.run(expected_revision=answer.revision)
    print_json(answer.to_dict())
    if dry_run:
        tell("That was a dry run: nothing was changed.")
    else:
        tell("Done. Keep the receipt." if answer.receipt else "Nothing was erased.")


def _rules_but(
    ledger: Ledger, type: str, project: str | None, agent: str | None
) -> tuple[list[RetentionRule], bool, str]:
    """The other rules, whether this one is set, and the revision."""
    standing = ledger.retention.read()
    identity = attrgetter("type", "project_id", "agent_id")
    others = [rule for rule in standing.rules if identity(rule) != (type, project, agent)]
    return others, len(others) < len(standing.rules), standing.revision


def _save(
    ledger: Ledger,
    rules: list[RetentionRule],
    revision: str,
    *,
    exact: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    save = partial(ledger.retention.set, rules=rules, expected_revision=revision, exact=exact)
    answer = save(dry_run=True)
    if answer.preview:
        _describe(answer.preview.erased, answer.preview.held)
    if not answer.known:
        tell("This company does not know one of these names. Is it misspelt?")
    if dry_run:
        conclude(answer, "That was a dry run: nothing was changed.", as_json=as_json)
        return
    if not yes:
        confirm("Each heartbeat will apply the rules, which cannot be undone. Save them?")
    conclude(save(), f"Saved. The company has {counted(len(rules), 'rule')}.", as_json=as_json)


def _describe(erased: Mapping[str, int], held: Mapping[str, int]) -> None:
    if not any(erased.values()):
        tell("The rules would erase nothing now.")
    for heading, counts in (("The rules would now erase:", erased), ("Legal holds keep:", held)):
        if any(counts.values()):
            tell(heading)
        for type, count in counts.items():
            if count:
                tell(f"  {count:>7,}  {type}")
