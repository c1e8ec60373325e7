"""`image`, `tombstones` and `secret`: carrying a company away, and bringing it back."""

import asyncio
import gc
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import (
    CompanyArgument,
    local_store,
    print_json,
    require_name,
    tell,
    with_store,
    with_store_as_it_is,
)
from app.cli.verify import CheckpointOption, JsonOption, finish, progress_bar, read_checkpoint
from app.core.errors import SetupError

if TYPE_CHECKING:
    from app.images.reapplying import Reapplied
    from app.store import Store

image = typer.Typer(help="Dump, load and verify a company as one file.", no_args_is_help=True)
tombstones = typer.Typer(help="Keep a restore from undoing erasures.", no_args_is_help=True)
secret = typer.Typer(help="Change the service secret.", no_args_is_help=True)

commands = typer.Typer()
commands.add_typer(image, name="image")
commands.add_typer(tombstones, name="tombstones")
commands.add_typer(secret, name="secret")

# Not `readable`, so that a file that cannot be read gives one line like any other failure.
ImageArgument = Annotated[Path, typer.Argument(metavar="FILE", readable=False, help="The image.")]
_TOMBSTONE_FILE = "A tombstone file, as GET /api/v1/company/tombstones gives it."


@image.command()
def dump(company: CompanyArgument, file: ImageArgument) -> None:
    """Write a company's image, and print its counts of rows. The service may be running."""
    from app.images import dumping

    require_name(company, "COMPANY")

    async def run(store: "Store") -> dict[str, int]:
        with progress_bar("Dumping") as progress:
            rows = await dumping.dump(store, await store.company(company), file, progress)
        if skipped := await dumping.added_columns(store):
            tell(f"warning: the image leaves out these added columns: {', '.join(skipped)}")
        return dict(sorted(rows.items()))

    print_json({"contract_version": 1, "company_id": company, "rows": with_store(run)})


@image.command()
def load(
    file: ImageArgument,
    tombstone_file: Annotated[
        Path | None,
        typer.Option("--tombstones", metavar="FILE", readable=False, help=_TOMBSTONE_FILE),
    ] = None,
    old_secret_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            readable=False,
            help="A file with the secret that the image was made under, if that is another.",
        ),
    ] = None,
) -> None:
    """Load an image into a database that lacks its company, and print the counts of rows."""
    from app.core.secret import ServiceSecret
    from app.images import loading

    old_secret = ServiceSecret.from_file(old_secret_file) if old_secret_file else None
    # A load makes millions of short-lived tuples, and no cycles for the collector to find.
    gc.freeze()
    gc.set_threshold(100_000)
    with progress_bar("Loading") as progress:
        loaded = asyncio.run(
            loading.load(
                local_store(),
                file,
                tombstone_file=tombstone_file,
                old_secret=old_secret,
                progress=progress,
            )
        )
    if not loaded.had_tombstones:
        tell(
            "warning: there was no tombstone file, and forgets, redactions and revocations since "
            "the dump are not in the image; `tombstones apply` makes up for them"
        )
    _print_restored(loaded.company_id, loaded.reapplied, rows=loaded.rows)


@image.command()
def verify(
    file: ImageArgument,
    checkpoint: CheckpointOption = None,
    key: Annotated[
        str | None,
        typer.Option(metavar="VERIFIER_KEY", help="The company's key, as a checkpoint gave it."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Check an image, with no database and no secret. Exits with 1 if it finds a fault."""
    from app.images.verifying import verify_image
    from app.store.tree.checkpoints import VerifierKey
    from app.wiring import SCHEMA

    given_key = None if key is None else VerifierKey.parse(key)
    note = read_checkpoint(checkpoint)
    with progress_bar("Verifying") as progress:
        header, report = asyncio.run(
            verify_image(SCHEMA, file, key=given_key, checkpoint=note, progress=progress)
        )
    if given_key is None:
        tell(
            "warning: without --key, the image's own key was trusted, "
            f"so nothing shows that it comes from the company {header.company_id!r}"
        )
    finish(report, as_json=as_json)


@tombstones.command()
def apply(
    company: CompanyArgument,
    file: Annotated[Path, typer.Argument(metavar="FILE", readable=False, help=_TOMBSTONE_FILE)],
) -> None:
    """Repeat later forgets, redactions and revocations on a database restored by other means."""
    from app.images.reapplying import apply_tombstones

    require_name(company, "COMPANY")

    async def run(store: "Store") -> "Reapplied":
        return await apply_tombstones(store.settings, await store.company(company), file)

    _print_restored(company, with_store(run))


@secret.command()
def rotate() -> None:
    """Re-wrap the companies' keys under LEDGER_NEW_SECRET_KEY. Stop the service first."""
    from app.core.secret import ServiceSecret
    from app.store.service_secret import rewrap_keys

    variable = "LEDGER_NEW_SECRET_KEY"
    if variable not in os.environ:
        raise SetupError(f"set {variable} to the new secret; `openssl rand -hex 32` makes one")
    new = ServiceSecret(os.fsencode(os.environ[variable]), source=variable)

    async def run(store: "Store") -> int:
        if new.fingerprint == store.secret.fingerprint:
            raise SetupError(f"{variable} is the same as {store.secret.source}")
        return await store.administer(lambda sql: rewrap_keys(sql, store.secret, new))

    # Without the check of the secret, so that a rotation whose reply was lost can be repeated.
    print_json({"contract_version": 1, "rewrapped_keys": with_store_as_it_is(run)})
    tell(
        "Set LEDGER_SECRET_KEY to the new secret, and start the service. "
        "Keep the old one for as long as you keep images or backups that were made under it."
    )


def _print_restored(company_id: str, reapplied: "Reapplied", **more: object) -> None:
    applied = reapplied._asdict()
    if not applied.pop("has_administrator"):
        tell("warning: the company has no live administrator key; `company key` issues one")
    print_json({"contract_version": 1, "company_id": company_id, **more, "applied": applied})
