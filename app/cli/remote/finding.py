"""`find` and `redact`: where a text is stored, and taking it or one record out for good."""

from __future__ import annotations

import sys
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.common import Yes, tell
from app.cli.remote.catalog import Mission, Owner, Visibility
from app.cli.remote.erasing import erase
from app.cli.remote.options import Agent, DryRun, JsonLines, Limit, Project, User
from app.cli.remote.resources import Kind, Where, locate
from app.cli.remote.service import LARGEST_PAGE, connect
from app.cli.remote.tables import Columns, print_listing
from app.core.errors import InvalidRequest

if TYPE_CHECKING:
    from learning_ledger.models import ErasureFindItem

commands = typer.Typer()

# Far more than the service takes, so that it is the one to say what the limit is.
_MOST_BYTES_READ = 16_384


@commands.command()
def find(
    project: Project = None,
    agent: Agent = None,
    user: User = None,
    limit: Limit = None,
    as_json: JsonLines = False,
) -> None:
    """List every place that holds a text, whatever its case.

    It asks for the text, or reads it from standard input, so that it stays out of the shell's
    history.
    """
    columns: Columns = {
        "type": attrgetter("type"),
        "record": _record,
        "field": lambda item: item.field if item.redactable else f"{item.field} (stays)",
        "project": attrgetter("project_id"),
        "agent": attrgetter("agent_id"),
        "user": attrgetter("user_id"),
        "text": attrgetter("snippet"),
    }
    text = _text()
    with connect() as ledger:
        found = ledger.erasure.find(
            text=text, project_id=project, agent_id=agent, user_id=user, limit=LARGEST_PAGE
        )
        print_listing(found, columns, as_json=as_json, limit=limit, empty="Nothing holds it.")


@commands.command()
def redact(
    text: Annotated[
        bool, typer.Option("--text", help="A text, which it asks for or reads as `find` does.")
    ] = False,
    thread: Annotated[
        str | None, typer.Option(metavar="NAME", help="A thread, with --project and --agent.")
    ] = None,
    seq: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only this message of the thread.")
    ] = None,
    resource: Annotated[
        str | None, typer.Option(metavar="ID", help="A resource, with --kind.")
    ] = None,
    kind: Annotated[Kind | None, typer.Option(help="The kind of the resource.")] = None,
    project: Project = None,
    agent: Agent = None,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="The text only in this person's records.")
    ] = None,
    mission: Mission = None,
    visibility: Visibility = None,
    owner: Owner = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Erase a text, a thread, a message or a resource's content for good.

    It shows what would go and what would stay, asks, and then prints the receipt as JSON. For a
    document, see `change redact`.
    """
    if [text, thread is not None, resource is not None].count(True) != 1:
        raise InvalidRequest("give one of --text, --thread and --resource")
    # An option that was silently dropped would make it erase more than was meant.
    _only_with("--text", text, user=user)
    _only_with("--thread", thread is not None, seq=seq)
    _only_with(
        "--resource",
        resource is not None,
        kind=kind,
        mission=mission,
        visibility=visibility,
        owner=owner,
    )
    target: dict[str, Any] = {"project_id": project, "agent_id": agent}
    with connect() as ledger:
        if resource is not None:
            if kind is None:
                raise InvalidRequest("--resource needs --kind")
            where = Where(project, agent, mission, visibility, owner)
            act, target = (
                f"the {kind} {resource}",
                {"resource": locate(ledger, kind, resource, where)},
            )
        elif thread is not None:
            if project is None or agent is None:
                raise InvalidRequest("--thread needs --project and --agent")
            act, target = _of_thread(target | {"thread": thread}, seq)
        else:
            act, target = "the text", target | {"text": _text(), "user_id": user}
        erasure = partial(ledger.erasure.redact, **target)
        effect = "deletes" if thread else "rewrites"
        erase(erasure, f"redact {act}", route="redact", dry_run=dry_run, yes=yes, effect=effect)


def _only_with(target: str, is_given: bool, **options: object) -> None:
    for name, value in options.items():
        if value is not None and not is_given:
            raise InvalidRequest(f"--{name} goes only with {target}")


def _of_thread(thread: dict[str, Any], seq: int | None) -> tuple[str, dict[str, Any]]:
    if seq is None:
        return f"the thread {thread['thread']}", {"thread": thread}
    return f"message {seq} of {thread['thread']}", {"message": thread | {"seq": seq}}


def _text() -> str:
    """Never an argument, which other users of the machine and the shell's history would see."""
    if sys.stdin.isatty():
        return str(typer.prompt("Text", hide_input=True, err=True))
    given = sys.stdin.buffer.read(_MOST_BYTES_READ)
    try:
        lines = [line.decode("utf-8-sig") for line in given.splitlines()]
    except UnicodeDecodeError:
        raise InvalidRequest("standard input must be UTF-8, of at most 1,024 bytes") from None
    if b"\0" in given:  # UTF-16 with no byte order mark can pass for UTF-8.
        raise InvalidRequest("standard input has NUL bytes, as UTF-16 does; it must be UTF-8")
    if not (lines := [line for line in lines if line.strip()]):
        raise InvalidRequest("there is no terminal to ask on; send the text on standard input")
    text, *others = lines
    if others:
        # Its line ends may differ from the stored ones, and it would then silently match nothing.
        raise InvalidRequest("standard input has several lines; give one at a time")
    if text != text.strip():
        tell("The text begins or ends with a space, which counts as part of it.")
    return text


def _record(item: ErasureFindItem) -> str:
    ref = item.ref
    if "thread" in ref:
        return f"{ref['thread']} #{ref['seq']}"
    if "change_id" in ref:
        return str(ref["change_id"])
    return " ".join(str(ref[name]) for name in ("kind", "id") if name in ref) or "-"
