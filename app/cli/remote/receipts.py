"""`receipt`: the proofs of erasures."""

from operator import attrgetter
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import counted, read_file
from app.cli.remote.options import JsonLines, Limit, User
from app.cli.remote.service import LARGEST_PAGE, connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import moment, say

MAX_FILE_BYTES = 64 * 2**20

commands = typer.Typer()
receipt_commands = typer.Typer(
    help="List and check the receipts of erasures.", no_args_is_help=True
)
commands.add_typer(receipt_commands, name="receipt")


@receipt_commands.command("list")
def list_receipts(user: User = None, limit: Limit = None, as_json: JsonLines = False) -> None:
    """List the receipts of forgets, redactions and runs of retention, newest first."""
    columns: Columns = {
        "id": attrgetter("id"),
        "type": attrgetter("type"),
        "when": lambda receipt: moment(receipt.created_at_millis),
        "by key": lambda receipt: receipt.actor.credential_id or "(the heartbeat)",
        "rows": lambda receipt: sum(receipt.deleted.values()),
    }
    with connect() as ledger:
        found = ledger.erasure.receipts(user_id=user, limit=LARGEST_PAGE)
        print_listing(found, columns, as_json=as_json, limit=limit)


@receipt_commands.command()
def verify(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", readable=False, help="One receipt, as JSON.")
    ],
    key: Annotated[
        str,
        typer.Option("--key", metavar="KEY", help="The verifier key of the company's checkpoints."),
    ],
) -> None:
    """Check a receipt's signature, with no service or database. Exits with 1 if it is false."""
    from app.erasure.signatures import BadReceipt, open_receipt
    from app.store.tree.checkpoints import VerifierKey

    verifier = VerifierKey.parse(key)
    saved = read_file(file, "receipt", MAX_FILE_BYTES, limit=f"{MAX_FILE_BYTES >> 20} MiB")
    try:
        receipt = open_receipt(verifier, saved)
    except BadReceipt as fault:
        raise BadReceipt(f"{file} {fault.message}") from None
    say(
        f"Sound: the {receipt['type']} {receipt['id']} of the company {receipt['company_id']} "
        f"deleted {counted(sum(receipt['deleted'].values()), 'row')}, "
        f"{moment(receipt['created_at_millis'])}."
    )
