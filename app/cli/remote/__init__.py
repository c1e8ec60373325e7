"""An administrator's commands. They are clients of a running service, and open no database."""

import typer

from app.cli.remote import (
    accounts,
    activity,
    catalog,
    changes,
    freezes,
    holds,
    imports,
    incidents,
    keys,
    people,
    recall,
    receipts,
    retention,
    snapshots,
    sso,
    usage,
)

commands = typer.Typer()
for _part in (
    catalog,
    changes,
    recall,
    activity,
    people,
    receipts,
    retention,
    holds,
    freezes,
    snapshots,
    sso,
    incidents,
    keys,
    accounts,
    imports,
    usage,
):
    commands.add_typer(_part.commands)
