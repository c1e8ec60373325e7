"""`db`: the schema."""

import asyncio

import typer

from app.cli.common import local_store, with_store
from app.core.text import printable

commands = typer.Typer(help="Migrate and check the database.", no_args_is_help=True)


@commands.command()
def upgrade() -> None:
    """Bring the schema up to this release. `serve` does this by itself."""
    with_store(lambda store: store.schema_is_current())
    print("The schema is up to date.")


@commands.command()
def check() -> None:
    """Compare the live schema with the expected one, and exit with 1 if they differ."""

    async def compare() -> list[str]:
        store = local_store()
        await store.connect()
        try:
            return await store.check_schema()
        finally:
            await store.close()

    findings = asyncio.run(compare())
    for line in findings or ["The schema is as expected."]:
        print(printable(line))
    raise typer.Exit(1 if findings else 0)
