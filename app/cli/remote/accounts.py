"""`account`: logins with a password, as for the console."""

import sys
from operator import itemgetter
from typing import Annotated, Any
from uuid import UUID

import typer

from app.cli.common import Yes, confirm, print_json, require_name, tell
from app.cli.remote.options import Json, JsonLines, Limit
from app.cli.remote.service import Service, connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude
from app.client.errors import Missing
from app.core.errors import InvalidRequest

commands = typer.Typer()
account_commands = typer.Typer(help="Manage logins with a password.", no_args_is_help=True)
commands.add_typer(account_commands, name="account")

Username = Annotated[str, typer.Argument(metavar="USERNAME", help="The name to log in with.")]

# Past any password that the service takes, so that it is the service that refuses a long one.
_LONGEST_LINE = 2048
_ADMINISTRATOR = ["policy_admin", "credential_admin"]


@account_commands.command()
def create(
    username: Username,
    key: Annotated[
        UUID | None,
        typer.Option(metavar="ID", help="Let the account do what this key may."),
    ] = None,
    admin: Annotated[
        bool,
        typer.Option("--admin", help="Give it full control of the company, by a key of its own."),
    ] = False,
) -> None:
    """Create an account, and print it. Say what it may do, with --key or --admin.

    The password is asked for on a terminal, and is otherwise the first line of standard input.
    """
    if admin == (key is not None):
        raise InvalidRequest(
            "say what the account may do, with one of --key ID (see `learning-ledger key issue`) "
            "and --admin"
        )
    require_name(username, "USERNAME")
    with connect() as service:
        # Whatever can be refused without the password comes before the question for it.
        checked = service.get("/identity" if admin else f"/credentials/{key}")["credential"]
        spec = {"subject_id": username, "capabilities": _ADMINISTRATOR, "grants": []}
        acts_as = {"spec": spec} if admin else {"credential_id": checked["id"]}
        answer = service.post("/login-accounts", username=username, password=_password(), **acts_as)
    print_json(answer)
    capabilities = _ADMINISTRATOR if admin else checked["spec"]["capabilities"]
    tell(
        f"{username} can log in to the company {checked['tenant_id']} at {service.url}/console, "
        f"with {', '.join(capabilities)}."
    )


@account_commands.command("list")
def list_accounts(limit: Limit = None, as_json: JsonLines = False) -> None:
    """List the accounts, disabled ones included."""
    columns: Columns = {
        "username": itemgetter("username"),
        "state": itemgetter("status"),
        "key": itemgetter("credential_id"),
    }
    with connect() as service:
        accounts = service.get_all("/login-accounts")
        empty = "There is no account yet."
        print_listing(accounts, columns, as_json=as_json, limit=limit, empty=empty)


@account_commands.command()
def password(username: Username, as_json: Json = False) -> None:
    """Set a new password, which also ends the account's sessions and its lockouts."""
    with connect() as service:
        answer = _change(service, _find(service, username), "password", password=_password())
    conclude(answer, f"{username} has a new password.", as_json=as_json)


@account_commands.command()
def disable(username: Username, yes: Yes = False, as_json: Json = False) -> None:
    """End an account for good. Its key goes on working."""
    with connect() as service:
        account = _find(service, username)
        if not yes:
            confirm(f"Disable the account {username}, for good?")
        answer = _change(service, account, "disable")
    conclude(answer, f"The account {username} is disabled.", as_json=as_json)


def _find(service: Service, username: str) -> Any:
    for account in service.get_all("/login-accounts"):
        if account["username"] == username:
            return account
    raise Missing(f"there is no account {username!r}; see `learning-ledger account list`")


def _change(service: Service, account: Any, action: str, **members: object) -> Any:
    path = f"/login-accounts/{account['id']}/{action}"
    return service.post(path, expected_revision=account["revision"], **members)


def _password() -> str:
    """Never an argument, which other users of the machine and the shell's history would see."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    line = sys.stdin.buffer.readline(_LONGEST_LINE).removesuffix(b"\n").removesuffix(b"\r")
    if not line:
        raise InvalidRequest("there is no terminal to ask on; send the password on standard input")
    return line.decode(errors="surrogateescape")
