"""Runs the history on a connection from the store, which holds the schema lock."""

import asyncio

import sqlalchemy as sa
from alembic import context


def migrate(connection: sa.Connection, expected: sa.MetaData | None = None) -> None:
    context.configure(connection=connection, target_metadata=expected, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


async def migrate_from_alembic_command() -> None:
    from app.core.settings import load_settings
    from app.store import Store
    from app.wiring import SCHEMA

    store = Store(load_settings(), SCHEMA)
    await store.connect()
    try:
        await store.administer(lambda connection: migrate(connection, SCHEMA.metadata()))
    finally:
        await store.close()


if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"])
else:
    asyncio.run(migrate_from_alembic_command())
