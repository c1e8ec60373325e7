"""`company`: the commands that work on the database directly, with no key."""

from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import CompanyArgument, Yes, confirm, print_json, require_name, with_store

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
    keep_images: Annotated[
        bool,
        typer.Option("--keep-images", help="Leave its images in LEDGER_IMAGE_DIR, to load one."),
    ] = False,
    yes: Yes = False,
) -> None:
    """Delete a company with all its records, keys, accounts and images, and print the counts."""
    from app.images.deleting import delete_company

    require_name(company, "COMPANY")
    if not yes:
        with_store(lambda store: store.company(company))
        images = "except" if keep_images else "with"
        confirm(f"Delete {company} and all that it holds, {images} its images, for good?")
    deleted = with_store(lambda store: delete_company(store, company, keep_images=keep_images))
    print_json({"contract_version": 1, "company_id": company, "deleted": deleted})
