"""`account`: logins with a password, as for the console."""

from __future__ import annotations

import sys
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from app.cli.common import Yes, confirm, print_json, require_name, tell
from app.cli.remote.options import Json, JsonLines, Limit
from app.cli.remote.service import LARGEST_PAGE, connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude
from app.core.errors import InvalidRequest
from learning_ledger.errors import NotFound

if TYPE_CHECKING:
    from learning_ledger import Ledger
    from learning_ledger.models import Capability, CredentialSpecInputDict, LoginAccount

commands = typer.Typer()
account_commands = typer.Typer(help="Manage logins with a password.", no_args_is_help=True)
commands.add_typer(account_commands, name="account")

Username = Annotated[str, typer.Argument(metavar="USERNAME", help="The name to log in with.")]

# Past any password that the service takes, so that it is the service that refuses a long one.
_LONGEST_LINE = 2048
_ADMINISTRATOR: list[Capability] = ["policy_admin", "credential_admin"]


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
    with connect() as ledger:
        # Whatever can be refused without the password comes before the question for it.
        found = ledger.identity.read() if admin else ledger.credentials.read(str(key))
        checked = found.credential
        own: CredentialSpecInputDict = {
            "subject_id": username,
            "capabilities": _ADMINISTRATOR,
            "grants": [],
        }
        answer = ledger.login.create_account(
            username=username,
            password=_password(),
            spec=own if admin else None,
            credential_id=None if admin else checked.id,
        )
    print_json(answer.to_dict())
    capabilities = _ADMINISTRATOR if admin else checked.spec.capabilities
    tell(
        f"{username} can log in to the company {checked.tenant_id} at {ledger.url}/console, "
        f"with {', '.join(capabilities)}."
    )


@account_commands.command("list")
def list_accounts(limit: Limit = None, as_json: JsonLines = False) -> None:
    """List the accounts, disabled ones included."""
    columns: Columns = {
        "username": attrgetter("username"),
        "state": attrgetter("status"),
        "key": attrgetter("credential_id"),
    }
    with connect() as ledger:
        accounts = ledger.login.list_accounts(limit=LARGEST_PAGE)
        empty = "There is no account yet."
        print_listing(accounts, columns, as_json=as_json, limit=limit, empty=empty)


@account_commands.command()
def password(username: Username, as_json: Json = False) -> None:
    """Set a new password, which also ends the account's sessions and its lockouts."""
    with connect() as ledger:
        account = _find(ledger, username)
        answer = ledger.login.change_password(
            account.id, expected_revision=account.revision, password=_password()
        )
    conclude(answer, f"{username} has a new password.", as_json=as_json)


@account_commands.command()
def disable(username: Username, yes: Yes = False, as_json: Json = False) -> None:
    """End an account for good. Its key goes on working."""
    with connect() as ledger:
        account = _find(ledger, username)
        if not yes:
            confirm(f"Disable the account {username}, for good?")
        answer = ledger.login.disable_account(account.id, expected_revision=account.revision)
    conclude(answer, f"The account {username} is disabled.", as_json=as_json)


def _find(ledger: Ledger, username: str) -> LoginAccount:
    for account in ledger.login.list_accounts(limit=LARGEST_PAGE):
        if account.username == username:
            return account
    raise NotFound(f"there is no account {username!r}; see `learning-ledger account list`")


def _password() -> str:
    """Never an argument, which other users of the machine and the shell's history would see."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    line = sys.stdin.buffer.readline(_LONGEST_LINE).removesuffix(b"\n").removesuffix(b"\r")
    if not line:
        raise InvalidRequest("there is no terminal to ask on; send the password on standard input")
    return line.decode(errors="surrogateescape")
