"""`usage`: how much the company stores."""

from operator import attrgetter

import typer

from app.cli.common import print_json, tell
from app.cli.remote.options import Json
from app.cli.remote.service import connect
from app.cli.remote.tables import Columns, print_listing

commands = typer.Typer()

_LONGEST_BREAKDOWN = 1000


@commands.command()
def usage(as_json: Json = False) -> None:
    """Show how much the company stores and may store, by project and agent."""
    with connect() as ledger:
        answer = ledger.usage.read(limit=_LONGEST_BREAKDOWN)
    if as_json:
        print_json(answer.to_dict())
        return
    columns: Columns = {
        "project": attrgetter("project_id"),
        "agent": attrgetter("agent_id"),
        "bytes": attrgetter("stored_bytes"),
    }
    print_listing(answer.breakdown, columns, as_json=False, empty="No agent has stored anything.")
    tell(
        f"The company stores {answer.stored_bytes:,} of its {answer.max_stored_bytes:,} bytes, "
        f"{answer.other_bytes:,} of them under no project listed here."
    )
