"""`company`: the commands that work on the database directly, with no key."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import CompanyArgument, print_json, tell, with_store
from app.core.errors import SetupError
from app.core.text import printable
from app.core.types import require_name

if TYPE_CHECKING:
    from app.store import Store

commands = typer.Typer(help="Create, list and delete companies.", no_args_is_help=True)

Subject = Annotated[str, typer.Option(metavar="NAME", help="Whose administrator key this is.")]


@commands.command()
def create(company: CompanyArgument, subject: Subject) -> None:
    """Create a company and print its first administrator key, which is shown only once."""
    from app.identity.credentials import create_company

    require_name(company, "COMPANY")
    require_name(subject, "--subject")
    print_json(with_store(lambda store: create_company(store, company, subject)))


@commands.command()
def key(company: CompanyArgument, subject: Subject) -> None:
    """Print a new administrator key for a company that lost its own."""
    from app.identity.credentials import bootstrap_again

    require_name(company, "COMPANY")
    require_name(subject, "--subject")

    async def issue(store: "Store") -> object:
        return await bootstrap_again(await store.company(company), subject)

    print_json(with_store(issue))


@commands.command("list")
def list_companies() -> None:
    """List the companies."""
    companies = [
        {"company_id": company_id, "created_at_millis": created_at}
        for company_id, created_at in with_store(lambda store: store.companies())
    ]
    print_json({"contract_version": 1, "companies": companies})


@commands.command()
def delete(
    company: CompanyArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete a company with all its records, keys and accounts, and print the counts."""
    require_name(company, "COMPANY")
    if not yes:
        with_store(lambda store: store.company(company))
        if not sys.stdin.isatty():
            raise SetupError("there is no terminal to ask on; pass --yes to delete the company")
        question = f"Delete {printable(company)} and all that it holds, for good?"
        if not typer.confirm(question, err=True):
            tell("Nothing was deleted.")
            raise typer.Exit(1)
    deleted = with_store(lambda store: store.delete_company(company))
    print_json({"contract_version": 1, "company_id": company, "deleted": deleted})
