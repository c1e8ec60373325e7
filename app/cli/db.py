"""`db`: the schema."""

from typing import Annotated

import typer

from app.cli.common import counted, local_store, with_store, with_store_as_it_is
from app.core.errors import SetupError
from app.core.text import printable

commands = typer.Typer(help="Migrate, check and distribute the database.", no_args_is_help=True)


@commands.command()
def upgrade() -> None:
    """Bring the schema up to this release. `serve` does this by itself."""
    with_store(lambda store: store.schema_is_current())
    print("The schema is up to date.")


@commands.command()
def check() -> None:
    """Compare the live schema with the expected one, and exit with 1 if they differ."""
    findings = with_store_as_it_is(lambda store: store.check_schema())
    for line in findings or ["The schema is as expected."]:
        print(printable(line))
    raise typer.Exit(1 if findings else 0)


@commands.command()
def distribute(
    shards: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=64_000,
            help="Into how many parts the companies are divided.",
            show_default="citus.shard_count",
        ),
    ] = None,
) -> None:
    """Spread company data over the workers of a Citus cluster. Stop the service first."""
    if local_store().dialect != "postgresql":
        raise SetupError("SQLite cannot be distributed; that needs PostgreSQL with Citus")
    moved, shards_by_worker = with_store(lambda store: store.distribute(shards))
    for table, rows in moved.items():
        print(f"{table}: {counted(rows, 'row')} moved")
    for worker, held in shards_by_worker.items():
        print(f"{printable(worker)} holds {counted(held, 'shard')} of each table.")
    if min(shards_by_worker.values()) == 0 and max(shards_by_worker.values()) > 1:
        # By default Citus would replicate, which row-level security refuses.
        rebalance = "SELECT citus_rebalance_start(shard_transfer_mode => 'block_writes')"
        print(f"To fill an empty worker, have a superuser run `{rebalance}`.")
    print("All company data is distributed.")
