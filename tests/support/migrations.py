"""Migrations of a later release, for `Store.administer`."""

from alembic.migration import MigrationContext
from alembic.operations import Operations


def migration(steps):
    def run(connection):
        with Operations.context(MigrationContext.configure(connection)) as op:
            steps(op)

    return run
