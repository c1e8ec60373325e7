"""`recall`: what an agent would be given for a question."""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import print_json, tell
from app.cli.remote.options import Json
from app.cli.remote.service import connect
from app.cli.remote.tables import Columns, print_listing

if TYPE_CHECKING:
    from learning_ledger.models import RecallItem

commands = typer.Typer()


@commands.command()
def recall(
    question: Annotated[list[str], typer.Argument(metavar="QUESTION...", help="In plain words.")],
    project: Annotated[str, typer.Option(metavar="ID", help="The agent's project.")],
    agent: Annotated[str, typer.Option(metavar="ID", help="The agent that recalls.")],
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="For whom. By default, for itself.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=100, metavar="N", help="How many.")] = 10,
    as_json: Json = False,
) -> None:
    """Show what an agent would recall for a question, the best first."""
    with connect() as ledger:
        answer = ledger.memory.recall_as_agent(
            query=" ".join(question), project_id=project, agent_id=agent, user_id=user, limit=limit
        )
    if as_json:
        print_json(answer.to_dict())
        return
    columns: Columns = {"source": attrgetter("source"), "where": _where, "text": attrgetter("text")}
    print_listing(answer.items, columns, as_json=False, empty="Nothing is recalled.", cut_last=True)
    if answer.more:
        tell("More would be recalled with a higher --limit.")


def _where(item: RecallItem) -> str:
    ref = item.ref.to_dict()
    return "/".join(map(str, [*ref.pop("namespace", ()), *ref.values()]))
