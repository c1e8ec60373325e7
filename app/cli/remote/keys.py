"""`whoami` and `key`."""

from operator import itemgetter
from typing import Annotated, Any
from uuid import UUID

import typer

from app.cli.common import Yes, confirm, print_json, require_name, tell
from app.cli.remote.key_issue import issue
from app.cli.remote.options import Json, JsonLines, Limit
from app.cli.remote.outline import outline
from app.cli.remote.service import Service, connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude, say
from app.core.clock import now_millis

commands = typer.Typer()
key_commands = typer.Typer(help="Manage the keys of a running service.", no_args_is_help=True)
commands.add_typer(key_commands, name="key")
key_commands.command()(issue)

KeyId = Annotated[UUID, typer.Argument(metavar="ID", help="The key's id, as `key list` shows it.")]


@commands.command()
def whoami(as_json: Json = False) -> None:
    """Show whose key LEDGER_TOKEN is, and what it may do."""
    with connect() as service:
        answer = service.get("/identity")
    if as_json:
        print_json(answer)
        return
    key = answer["credential"]
    facts = {"service": service.url, "company": key["tenant_id"], "key": key["id"], **key["spec"]}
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
        "id": itemgetter("id"),
        "subject": lambda key: key["spec"]["subject_id"],
        "state": _state,
        "capabilities": lambda key: ",".join(key["spec"]["capabilities"]),
    }
    if subject is not None:
        require_name(subject, "--subject")
    with connect() as service:
        keys = service.get_all("/credentials", subject_id=subject, order="newest")
        print_listing(keys, columns, as_json=as_json, limit=limit)


@key_commands.command()
def rotate(id: KeyId, yes: Yes = False) -> None:
    """Give a key a new secret and print it, this once. The old one ends at once."""
    with connect() as service:
        print_json(_change(service, id, "rotate", yes))


@key_commands.command()
def revoke(id: KeyId, yes: Yes = False, as_json: Json = False) -> None:
    """End a key for good. What it wrote stays."""
    with connect() as service:
        answer = _change(service, id, "revoke", yes)
    conclude(answer, f"The key {id} is revoked.", as_json=as_json)


def _change(service: Service, id: UUID, action: str, yes: bool) -> Any:
    key = service.get(f"/credentials/{id}")["credential"]
    if key["id"] == service.get("/identity")["credential"]["id"]:
        tell("This is the key in LEDGER_TOKEN, which will stop working.")
    if not yes:
        confirm(f"{action.capitalize()} this key of {key['spec']['subject_id']}?")
    return service.post(f"/credentials/{id}/{action}", expected_revision=key["revision"])


def _state(key: Any) -> str:
    if key["revoked_at_millis"] is not None:
        return "revoked"
    expiry = key["spec"]["expires_at_millis"]
    return "expired" if expiry is not None and expiry <= now_millis() else "live"
