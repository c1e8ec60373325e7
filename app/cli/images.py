"""`image`, `tombstones` and `secret`: carrying a company away, and bringing it back."""

import asyncio
import gc
import os
import shlex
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
from app.core.errors import SetupError, StorageUnavailable
from app.core.text import printable

if TYPE_CHECKING:
    from app.images.restoring import Restored
    from app.store import Store

image = typer.Typer(help="Dump, load and verify a company as one file.", no_args_is_help=True)
tombstones = typer.Typer(help="Keep a restore from undoing restrictions.", no_args_is_help=True)
secret = typer.Typer(help="Change the service secret.", no_args_is_help=True)

commands = typer.Typer()
commands.add_typer(image, name="image")
commands.add_typer(tombstones, name="tombstones")
commands.add_typer(secret, name="secret")

# Not `readable`, so that a file that cannot be read gives one line like any other failure.
ImageArgument = Annotated[Path, typer.Argument(metavar="FILE", readable=False, help="The image.")]
_TOMBSTONE_FILE = "A tombstone file, as GET /api/v1/company/tombstones gives it."
TakeOverOption = Annotated[
    bool | None,
    typer.Option(
        "--take-over/--copy",
        show_default=False,
        help="Whether this database replaces the company's original, and so writes in "
        "LEDGER_IMAGE_DIR from now on. By default it does if it is where the original was.",
    ),
]


@image.command()
def dump(company: CompanyArgument, file: ImageArgument) -> None:
    """Write a company's image, and print its counts of rows. The service may be running."""
    from app.images import dumping
    from app.images.recording import record_tombstones

    require_name(company, "COMPANY")

    async def run(store: "Store") -> dict[str, int]:
        dumped = await store.company(company)
        with progress_bar("Dumping") as progress:
            rows = await dumping.dump(store, dumped, file, progress)
        try:
            # So that the folder is this database's before any copy of it can exist.
            await record_tombstones(store.settings, dumped)
        except (SetupError, StorageUnavailable) as failure:
            tell(f"warning: {failure.message}")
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
    no_tombstones: Annotated[
        bool,
        typer.Option(
            "--no-tombstones",
            help="Load it even if there is no tombstone file. Whatever was forgotten, revoked or "
            "frozen since the dump then comes back as it was.",
        ),
    ] = False,
    take_over: TakeOverOption = None,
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
                no_tombstones=no_tombstones,
                take_over=take_over,
                old_secret=old_secret,
                progress=progress,
            )
        )
    _print_restored(loaded.company_id, loaded.restored, rows=loaded.rows)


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
    from app.core.settings import load_settings
    from app.images.verifying import verify_image
    from app.store.tree.checkpoints import VerifierKey
    from app.wiring import SCHEMA

    given_key = None if key is None else VerifierKey.parse(key)
    note = read_checkpoint(checkpoint)
    data_dir = load_settings().data_dir
    with progress_bar("Verifying") as progress:
        header, report = asyncio.run(
            verify_image(SCHEMA, file, data_dir, key=given_key, checkpoint=note, progress=progress)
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
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]",
            readable=False,
            help=f"{_TOMBSTONE_FILE} That in LEDGER_IMAGE_DIR is applied unasked.",
        ),
    ] = None,
    take_over: TakeOverOption = None,
) -> None:
    """Repeat later erasures, revocations and stops on a database restored by other means."""
    from app.images.restoring import apply_tombstones

    require_name(company, "COMPANY")

    async def run(store: "Store") -> "Restored":
        restored = await store.company(company)
        return await apply_tombstones(store.settings, restored, file, take_over=take_over)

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


def _print_restored(company_id: str, restored: "Restored", **more: object) -> None:
    if not restored.has_administrator:
        tell("warning: the company has no live administrator key; `company key` issues one")
    if restored.is_copy:
        tell(
            "note: this database is a copy, and will write no image and no tombstone file. "
            "If it replaces the original, run: "
            f"learning-ledger tombstones apply {shlex.quote(company_id)} --take-over"
        )
    print_json(
        {
            "contract_version": 1,
            "company_id": company_id,
            **more,
            "tombstone_files": [printable(str(path)) for path in restored.files],
            "applied": restored.applied,
            "copy": restored.is_copy,
        }
    )
