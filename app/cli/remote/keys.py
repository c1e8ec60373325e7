"""`whoami` and `key`."""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from app.cli.common import Yes, confirm, print_json, require_name, tell
from app.cli.remote.key_issue import issue
from app.cli.remote.options import Json, JsonLines, Limit
from app.cli.remote.outline import outline
from app.cli.remote.service import LARGEST_PAGE, connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude, say
from app.core.capabilities import role_of
from app.core.clock import now_millis

if TYPE_CHECKING:
    from learning_ledger import Ledger
    from learning_ledger.models import Credential

commands = typer.Typer()
key_commands = typer.Typer(help="Manage the keys of a running service.", no_args_is_help=True)
commands.add_typer(key_commands, name="key")
key_commands.command()(issue)

KeyId = Annotated[UUID, typer.Argument(metavar="ID", help="The key's id, as `key list` shows it.")]


@commands.command()
def whoami(as_json: Json = False) -> None:
    """Show whose key LEDGER_TOKEN is, and what it may do."""
    with connect() as ledger:
        answer = ledger.identity.read()
    if as_json:
        print_json(answer.to_dict())
        return
    key = answer.credential
    facts = {
        "service": ledger.url,
        "company": key.tenant_id,
        "key": key.id,
        "role": role_of(key.spec.capabilities),
        **key.spec.to_dict(),
    }
    for line in outline({name: value for name, value in facts.items() if value}):
        say(line)


@key_commands.command("list")
def list_keys(
    subject: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this subject's.")
    ] = None,
    limit: Limit = None,
    as_json: JsonLines = False,
) -> None:
    """List the keys, the newest first, revoked ones included."""
    columns: Columns = {
        "id": attrgetter("id"),
        "subject": lambda key: key.spec.subject_id,
        "state": _state,
        "capabilities": lambda key: ",".join(key.spec.capabilities),
    }
    if subject is not None:
        require_name(subject, "--subject")
    with connect() as ledger:
        keys = ledger.credentials.list(subject_id=subject, order="newest", limit=LARGEST_PAGE)
        print_listing(keys, columns, as_json=as_json, limit=limit)


@key_commands.command()
def rotate(id: KeyId, yes: Yes = False) -> None:
    """Give a key a new secret and print it, this once. The old one ends at once."""
    with connect() as ledger:
        key = _confirmed(ledger, id, "Rotate", yes)
        print_json(ledger.credentials.rotate(key.id, expected_revision=key.revision).to_dict())


@key_commands.command()
def revoke(id: KeyId, yes: Yes = False, as_json: Json = False) -> None:
    """End a key for good. What it wrote stays."""
    with connect() as ledger:
        key = _confirmed(ledger, id, "Revoke", yes)
        answer = ledger.credentials.revoke(key.id, expected_revision=key.revision)
    conclude(answer, f"The key {id} is revoked.", as_json=as_json)


def _confirmed(ledger: Ledger, id: UUID, action: str, yes: bool) -> Credential:
    key = ledger.credentials.read(str(id)).credential
    if key.id == ledger.identity.read().credential.id:
        tell("This is the key in LEDGER_TOKEN, which will stop working.")
    if not yes:
        confirm(f"{action} this key of {key.spec.subject_id}?")
    return key


def _state(key: Credential) -> str:
    if key.revoked_at_millis is not None:
        return "revoked"
    expiry = key.spec.expires_at_millis
    return "expired" if expiry is not None and expiry <= now_millis() else "live"
