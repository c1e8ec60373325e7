"""`activity`: who did what, as a listing or as a feed."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from app.cli.common import read_file, tell
from app.cli.remote.options import Agent, JsonLines, Limit, Project, User
from app.cli.remote.resources import Kind, Where, locate
from app.cli.remote.service import LARGEST_PAGE, connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import moment
from app.core.errors import InvalidRequest, explaining
from learning_ledger.errors import TryAgain, Unreachable

if TYPE_CHECKING:
    from learning_ledger.models import ActivityEvent, ActivityResponse

    NextPage = Callable[[str | None], ActivityResponse]

WAIT_MILLIS = 25_000
RETRY_SECONDS = 1

commands = typer.Typer()

_COLUMNS: Columns = {
    "when": lambda event: moment(event.at_millis),
    "action": attrgetter("action"),
    "by": lambda event: event.actor.username or event.actor.subject_id,
    **{name: attrgetter(f"target.{name}_id") for name in ("project", "agent", "user")},
    "target": attrgetter("target.id"),
}


def _millis(text: str) -> int:
    try:
        given = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write it as 2026-03-01 or 2026-03-01T14:30:00Z") from None
    return round(given.replace(tzinfo=given.tzinfo or UTC).timestamp() * 1000)


@commands.command()
def activity(
    action: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this action, such as freeze.set. Repeatable."),
    ] = None,
    key: Annotated[
        str | None, typer.Option("--key", metavar="ID", help="Only what this key did.")
    ] = None,
    project: Project = None,
    agent: Agent = None,
    user: User = None,
    target: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Only what was done to this change, key or the like."),
    ] = None,
    kind: Annotated[
        Kind | None,
        typer.Option("--kind", metavar="KIND", help="The --target is a resource of this kind."),
    ] = None,
    since: Annotated[
        int | None,
        typer.Option(parser=_millis, metavar="TIME", help="From this date or time on, in UTC."),
    ] = None,
    until: Annotated[
        int | None, typer.Option(parser=_millis, metavar="TIME", help="Before this date or time.")
    ] = None,
    follow: Annotated[
        bool,
        typer.Option("--follow", "-f", help="Print JSON Lines, oldest first, and wait for more."),
    ] = False,
    cursor_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            readable=False,
            help="Print only what is new since the last run with this file, oldest first.",
        ),
    ] = None,
    limit: Limit = None,
    as_json: JsonLines = False,
) -> None:
    """List who did what, newest first, or follow it."""
    if kind and not target:
        raise InvalidRequest("--kind needs the resource's id as --target")
    if cursor_file and limit:
        raise InvalidRequest("--limit cannot go with --cursor-file, which marks whole pages")
    with connect() as ledger:
        where = Where(project, agent, None, None, user)
        resource = locate(ledger, kind, target, where) if kind and target else None
        query = partial(
            ledger.activity.query,
            actions=cast("Any", action or None),  # The service knows its actions best.
            credential_id=key,
            project_id=project,
            agent_id=agent,
            user_id=user,
            target_id=None if resource else target,
            resource=resource,
            since_millis=since,
            until_millis=until,
            limit=LARGEST_PAGE,
        )

        def next_page(cursor: str | None) -> ActivityResponse:
            wait = WAIT_MILLIS if follow else 0
            return query(order="oldest", cursor=cursor, wait_millis=wait).page()

        if follow:
            events = _onwards(partial(_patiently, next_page), cursor_file, for_ever=True)
        else:
            events = _onwards(next_page, cursor_file) if cursor_file else iter(query())
        print_listing(events, _COLUMNS, as_json=as_json or follow, limit=limit)


def _onwards(
    next_page: NextPage, cursor_file: Path | None, *, for_ever: bool = False
) -> Iterator[ActivityEvent]:
    cursor = None
    if cursor_file and cursor_file.exists():
        saved = read_file(cursor_file, "cursor file", 4096, limit="4 KiB")
        cursor = saved.decode(errors="replace").strip() or None
    while True:
        page = next_page(cursor)
        yield from page.items
        if cursor_file and page.next_cursor != cursor:
            _save(cursor_file, str(page.next_cursor))
        cursor = page.next_cursor
        if not (for_ever or page.more):
            return


def _patiently(next_page: NextPage, cursor: str | None) -> ActivityResponse:
    has_told = False
    while True:
        try:
            return next_page(cursor)
        except (Unreachable, TryAgain) as failure:
            if not has_told:
                tell(f"Waiting for the service: {failure}")
            has_told = True
            time.sleep(RETRY_SECONDS)


def _save(path: Path, cursor: str) -> None:
    # Whole or not at all, since half a cursor would lose the place for good.
    draft = path.with_name(f"{path.name}.new")
    with explaining(f"write the cursor file {path}"):
        draft.write_text(f"{cursor}\n")
        draft.replace(path)
