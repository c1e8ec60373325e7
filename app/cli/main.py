"""The `learning-ledger` command."""

import io
import sys
from typing import Annotated

import typer

from app.cli import agents, company, db, images, remote, verify
from app.cli.common import tell
from app.cli.exit_codes import exit_code_of
from app.cli.help import EPILOG, SectionedGroup
from app.cli.serve import serve
from app.core.errors import LedgerError
from app.core.logs import log_plainly
from app.core.version import VERSION
from learning_ledger.errors import LedgerError as ClientError

cli = typer.Typer(
    name="learning-ledger",
    cls=SectionedGroup,
    help="The system of record for what a company's AI agents learn.",
    epilog=EPILOG,
    rich_markup_mode=None,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
cli.command()(serve)
cli.add_typer(company.commands, name="company")
cli.add_typer(db.commands, name="db")
cli.add_typer(verify.commands)
cli.add_typer(images.commands)
cli.add_typer(remote.commands)
cli.add_typer(agents.commands)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"learning-ledger {VERSION}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    log_plainly()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Stored text may hold what the locale's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="learning-ledger")
    except (LedgerError, ClientError) as failure:
        tell(f"error: {failure.message}")
        sys.exit(exit_code_of(failure))
