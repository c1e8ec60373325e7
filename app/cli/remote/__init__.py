"""An administrator's commands. They are clients of a running service, and open no database."""

import typer

from app.cli.remote import (
    accounts,
    activity,
    catalog,
    changes,
    finding,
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
    webhooks,
)

commands = typer.Typer()
for _part in (
    catalog,
    changes,
    recall,
    activity,
    people,
    finding,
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
    webhooks,
):
    commands.add_typer(_part.commands)
