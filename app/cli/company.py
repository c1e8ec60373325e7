"""`company`: the commands that work on the database directly, with no key."""

import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.common import CompanyArgument, Yes, confirm, print_json, require_name, with_store
from app.core.errors import InvalidRequest

if TYPE_CHECKING:
    from app.store import Store

commands = typer.Typer(
    help="Create, list, limit, suspend and delete companies.", no_args_is_help=True
)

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
    """List the companies, with their usage."""
    from app.companies.operating import page
    from app.core.types import MAX_I64

    found = with_store(lambda store: page(store, after="", limit=MAX_I64))
    companies = [
        {"company_id": each.tenant_id, **each.model_dump(exclude={"tenant_id"})} for each in found
    ]
    print_json({"contract_version": 1, "companies": companies})


@commands.command()
def quota(
    company: CompanyArgument,
    size: Annotated[
        str,
        typer.Argument(
            metavar="SIZE",
            help="Bytes, a size such as 20GiB, or `default` for LEDGER_COMPANY_QUOTA_BYTES.",
        ),
    ],
) -> None:
    """Set how much a company may store."""
    if size == "default":
        _change(company, default_quota=True)
    else:
        _change(company, max_stored_bytes=_bytes_of(size))


@commands.command()
def suspend(company: CompanyArgument) -> None:
    """Refuse a company's keys and logins, until it is resumed. Its data stays."""
    _change(company, suspended=True)


@commands.command()
def resume(company: CompanyArgument) -> None:
    """End a company's suspension."""
    _change(company, suspended=False)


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


def _change(company: str, **members: Any) -> None:
    from app.companies.operating import change
    from app.companies.schemas import OperatorChangeRequest, OperatorCompanyResponse

    require_name(company, "COMPANY")
    request = OperatorChangeRequest(contract_version=1, **members)
    changed = with_store(lambda store: change(store, company, request))
    print_json(OperatorCompanyResponse(company=changed))


def _bytes_of(size: str) -> int:
    from pydantic import ByteSize, TypeAdapter

    from app.core.types import MAX_I64

    # The library alone would read the start of any text, such as `1,000` or `2 GiB or so`.
    if re.fullmatch(r"[0-9]{1,19}|[0-9]{1,19}(\.[0-9]+)? ?[KMGT]i?B", size, re.IGNORECASE):
        count = int(size) if size.isdecimal() else TypeAdapter(ByteSize).validate_python(size)
        if count <= MAX_I64:
            return int(count)
    raise InvalidRequest(
        "SIZE: must be `default`, or a size below 2^63 bytes such as 500MB or 20GiB"
    )
