"""`change` and `memory`: what agents ask to learn, and what they have learned."""

from __future__ import annotations

import json
import sys
from collections import Counter
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.cli.common import Yes, tell
from app.cli.remote.erasing import erase
from app.cli.remote.options import Agent, DryRun, Json, JsonLines, Limit, Project, Reason, User
from app.cli.remote.outline import difference, name_of
from app.cli.remote.service import LARGEST_PAGE, connect
from app.cli.remote.tables import Columns, limited, print_listing
from app.cli.remote.terminal import conclude, moment, say
from app.core.errors import InvalidRequest, InvalidState, SetupError
from learning_ledger.errors import Refused

if TYPE_CHECKING:
    from learning_ledger import Ledger
    from learning_ledger.models import LearnerChange, LearnerVerdict

commands = typer.Typer()
change_commands = typer.Typer(help="Review what agents ask to learn.", no_args_is_help=True)
commands.add_typer(change_commands, name="change")

ChangeId = Annotated[
    str, typer.Argument(metavar="ID", help="The change's id, as `change list` shows it.")
]
ChangeIds = Annotated[
    list[str], typer.Argument(metavar="ID...", help="One or more, as `change list` shows them.")
]
ChangeKind = Annotated[
    Literal["trait", "lesson", "skill", "outcome", "note", "value", "external"] | None,
    typer.Option(help="Only of this kind."),
]

_MOST_COUNTED = 10_000
_STYLES: dict[str, dict[str, Any]] = {"-": {"fg": "red"}, "+": {"fg": "green"}}
_PLACE: Columns = {
    "project": attrgetter("project_id"),
    "agent": attrgetter("agent_id"),
    "user": attrgetter("user_id"),
}


@change_commands.command("list")
def list_changes(
    verdict: Annotated[
        Literal["pending", "kept", "rejected", "reverted"] | None,
        typer.Option(help="Only with this verdict."),
    ] = None,
    kind: ChangeKind = None,
    project: Project = None,
    agent: Agent = None,
    user: User = None,
    diff: Annotated[
        bool, typer.Option("--diff", help="Show each with its document before and after.")
    ] = False,
    limit: Limit = None,
    as_json: JsonLines = False,
) -> None:
    """List changes, newest first."""
    if diff and as_json:
        raise InvalidRequest("--diff cannot go with --json, whose lines hold `before` and `after`")
    columns: Columns = {
        **{name: attrgetter(name) for name in ("id", "verdict", "kind")},
        **_PLACE,
        "subject": _name,
    }
    with connect() as ledger:
        changes = ledger.review.query_changes(
            verdict=verdict,
            kind=kind,
            project_id=project,
            agent_id=agent,
            user_id=user,
            limit=LARGEST_PAGE,
        )
        if diff:
            for change in limited(changes, limit, "Nothing matches."):
                _show(change)
        else:
            print_listing(changes, columns, as_json=as_json, limit=limit, cut_last=True)


@change_commands.command()
def review(
    kind: ChangeKind = None, project: Project = None, agent: Agent = None, user: User = None
) -> None:
    """Go through the pending changes, and keep or reject each."""
    if not sys.stdin.isatty():
        raise SetupError(
            "there is no terminal to ask on; use `change list`, `change keep` and `change reject`"
        )
    tally: Counter[str] = Counter()
    with connect() as ledger:
        # One at a time, since each verdict can change what keeping the next would do.
        pending = ledger.review.query_changes(
            verdict="pending", kind=kind, project_id=project, agent_id=agent, user_id=user, limit=1
        )
        if waiting := pending.page().waiting:
            tell(f"{waiting:,}{' or more' if waiting == _MOST_COUNTED else ''} waiting.")
        for change in limited(pending, None, "No change is pending."):
            _show(change)
            if (outcome := _ask_about(change)) == "quit":
                break
            tally[outcome if outcome == "skipped" else _try(ledger, change, outcome)] += 1
            say()
    if tally:
        say(", ".join(f"{count:,} {outcome}" for outcome, count in tally.items()) + ".")


@change_commands.command()
def keep(id: ChangeIds, reason: Reason = None, as_json: Json = False) -> None:
    """Let a pending change take effect. A request to delete then deletes its document."""
    _decide(id, "kept", reason, as_json)


@change_commands.command()
def reject(id: ChangeIds, reason: Reason = None, as_json: Json = False) -> None:
    """Turn a pending change down."""
    _decide(id, "rejected", reason, as_json)


@change_commands.command()
def revert(id: ChangeIds, reason: Reason = None, as_json: Json = False) -> None:
    """Undo a change that was kept."""
    _decide(id, "reverted", reason, as_json)


@change_commands.command()
def source(id: ChangeId, as_json: Json = False) -> None:
    """Show the session that a change came from, and its messages from around that time."""
    with connect() as ledger:
        answer = ledger.incidents.read_source(change_id=id)
    found = answer.source
    people = ", ".join(each.user_id for each in found.participants)
    session = f"session {found.session_id}" + (f", with {people}" if people else "")
    conclude(answer, session if found.session_id else "It named no session.", as_json=as_json)
    for thread in () if as_json else found.threads:
        say(f"thread {thread.thread}", bold=True)
        for row in thread.messages:
            said = row.text or json.dumps(row.to_dict()["data"], ensure_ascii=False)
            say(f"{row.seq:>4}  {row.who:9}  {said}")


@change_commands.command()
def redact(id: ChangeId, dry_run: DryRun = False, yes: Yes = False) -> None:
    """Erase a change for good and, if it was ever kept, its document with every version."""
    with connect() as ledger:
        erasure = partial(ledger.erasure.redact, change_id=id)
        erase(erasure, f"redact the change {id}", route="redact", dry_run=dry_run, yes=yes)


@commands.command()
def memory(
    table: Annotated[
        Literal["notes", "values", "lessons", "skills", "traits", "outcomes"],
        typer.Argument(metavar="TABLE", help="Which documents."),
    ],
    project: Project = None,
    agent: Agent = None,
    user: User = None,
    limit: Limit = None,
    as_json: JsonLines = False,
) -> None:
    """List the notes, lessons or other documents now in effect."""
    columns: Columns = {
        "id": attrgetter("id"),
        **_PLACE,
        "version": attrgetter("version"),
        "body": lambda document: json.dumps(document.body, ensure_ascii=False),
    }
    with connect() as ledger:
        documents = ledger.review.query_memory(
            table=table, project_id=project, agent_id=agent, user_id=user, limit=LARGEST_PAGE
        )
        print_listing(documents, columns, as_json=as_json, limit=limit, cut_last=True)


def _decide(ids: list[str], verdict: LearnerVerdict, reason: str | None, as_json: bool) -> None:
    if len(ids) > 1:
        _decide_many(list(dict.fromkeys(ids)), verdict, reason, as_json)
        return
    with connect() as ledger:
        answer = ledger.review.decide_change(change_id=ids[0], verdict=verdict, reason=reason)
    assert answer.change is not None
    conclude(answer, _outcome(answer.change), as_json=as_json)


def _decide_many(
    ids: list[str], verdict: LearnerVerdict, reason: str | None, as_json: bool
) -> None:
    refused = 0
    with connect() as ledger:
        for start in range(0, len(ids), LARGEST_PAGE):
            batch = ids[start : start + LARGEST_PAGE]
            answer = ledger.review.decide_change(change_ids=batch, verdict=verdict, reason=reason)
            for result in answer.results or ():
                refused += result.error is not None
                outcome = f"not {verdict}: {result.error.message}" if result.error else verdict
                conclude(result, f"{result.change_id} {outcome}", as_json=as_json)
    if refused:
        raise InvalidState(f"{refused:,} of {len(ids):,} changes were not {verdict}")


def _name(change: LearnerChange) -> str:
    return name_of(change.kind, change.subject, change.before, change.after)


def _deletes(change: LearnerChange) -> bool:
    return change.after is None and change.kind != "external" and not change.redacted


def _outcome(change: LearnerChange) -> str:
    document = f"{change.kind} {_name(change)}"
    if not _deletes(change):
        return f"The change to the {document} is {change.verdict}."
    if change.verdict == "kept":
        return f"The {document} was deleted, as the change asked."
    return f"The request to delete the {document} is {change.verdict}."


def _show(change: LearnerChange) -> None:
    person = change.user_id or change.turn_user_id
    about = f", about {person}" if person else ""
    asks = "request to delete the " if _deletes(change) else ""
    say(f"{asks}{change.kind} {_name(change)} ({change.verdict})", bold=True)
    say(f"change {change.id} by {change.proposed_by}, {moment(change.created_at_millis)}")
    say(f"agent {change.agent_id} in project {change.project_id}{about}")
    if change.session_id:
        say(f"session {change.session_id}")
    if change.reason:
        say(f"reason: {change.reason}")
    bodies = change.if_kept or change
    if refusal := change.if_kept and change.if_kept.refusal:
        say(f"It cannot be kept now: {refusal.message}", fg="yellow")
    for line in difference(bodies.before, bodies.after):
        say(line, **_STYLES.get(line[0], {}))
    say()


def _ask_about(change: LearnerChange) -> str:
    """The outcome that is chosen. No key both keeps a text and deletes one."""
    outcomes = {"reject": "rejected", "skip": "skipped", "quit": "quit"}
    if not (change.if_kept and change.if_kept.refusal):
        outcomes = ({"delete": "deleted"} if _deletes(change) else {"keep": "kept"}) | outcomes
    *others, last = (f"[{word[0]}]{word[1:]}" for word in outcomes)
    while True:
        answer = typer.prompt(f"{', '.join(others)} or {last}", err=True).strip().lower()
        for word, outcome in outcomes.items():
            if answer in (word, word[0]):
                return outcome


def _try(ledger: Ledger, change: LearnerChange, outcome: str) -> str:
    """A change that a freeze or another's decision blocks does not end the review."""
    plan = change.if_kept.plan if change.if_kept else None
    verdict: LearnerVerdict = "rejected" if outcome == "rejected" else "kept"
    try:
        ledger.review.decide_change(change_id=change.id, verdict=verdict, plan=plan)
    except Refused as refusal:
        if refusal.status not in (404, 409, 410):
            raise
        tell(f"Not {outcome}: {refusal.message}")
        return "refused"
    return outcome
