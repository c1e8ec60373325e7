"""`account`: logins with a password, as for the console."""

from __future__ import annotations

import sys
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from app.cli.common import CompanyArgument, Yes, confirm, print_json, require_name, tell
from app.cli.remote.options import Json, JsonLines, Limit, RoleOption
from app.cli.remote.service import LARGEST_PAGE, connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude, say
from app.client.environment import advising
from app.core.capabilities import ROLES
from app.core.errors import InvalidRequest
from learning_ledger.errors import NotFound

if TYPE_CHECKING:
    from learning_ledger import Ledger
    from learning_ledger.models import CredentialSpecInputDict, LoginAccount

commands = typer.Typer()
account_commands = typer.Typer(help="Manage logins with a password.", no_args_is_help=True)
commands.add_typer(account_commands, name="account")

Username = Annotated[str, typer.Argument(metavar="USERNAME", help="The name to log in with.")]

# Past any password that the service takes, so that it is the service that refuses a long one.
_LONGEST_LINE = 2048


@account_commands.command()
def create(
    username: Username,
    key: Annotated[
        UUID | None,
        typer.Option(metavar="ID", help="Let the account do what this key may."),
    ] = None,
    role: RoleOption = None,
    admin: Annotated[bool, typer.Option("--admin", help="The same as --role admin.")] = False,
) -> None:
    """Create an account, and print it. Say what it may do, with --role or --key.

    The password is asked for on a terminal, and is otherwise the first line of standard input.
    """
    if [role is not None, key is not None, admin].count(True) != 1:
        raise InvalidRequest(
            "say what the account may do, with one of --role ROLE, --admin and --key ID "
            "(see `learning-ledger key issue`)"
        )
    require_name(username, "USERNAME")
    with connect() as ledger:
        # Whatever can be refused without the password comes before the question for it.
        checked = ledger.credentials.read(
            str(key or ledger.identity.read().credential.id)
        ).credential
        capabilities = checked.spec.capabilities if key else list(ROLES[role or "admin"])
        own: CredentialSpecInputDict = {
            "subject_id": username,
            "capabilities": capabilities,
            "grants": [],
        }
        answer = ledger.login.create_account(
            username=username,
            password=_password(),
            spec=None if key else own,
            credential_id=checked.id if key else None,
        )
    print_json(answer.to_dict())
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
def own_password(company: CompanyArgument, username: Username) -> None:
    """Change your own password. It needs the present one, and no LEDGER_TOKEN.

    Both are asked for on a terminal, and are otherwise the first two lines of standard input.
    """
    from learning_ledger import Ledger

    require_name(company, "COMPANY")
    require_name(username, "USERNAME")
    current, new = _password("Present password", twice=False), _password("New password")
    with Ledger(retries=0) as anyone, advising(anyone.url):
        login = anyone.login.start_session(tenant_id=company, username=username, password=current)
        with Ledger(token=login.session.token, retries=0) as own:
            own.login.change_own_password(current_password=current, new_password=new)
    say(f"{username} has a new password.")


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


def _password(question: str = "Password", *, twice: bool = True) -> str:
    """Never an argument, which other users of the machine and the shell's history would see."""
    if sys.stdin.isatty():
        return str(typer.prompt(question, hide_input=True, confirmation_prompt=twice, err=True))
    line = sys.stdin.buffer.readline(_LONGEST_LINE).removesuffix(b"\n").removesuffix(b"\r")
    if not line:
        raise InvalidRequest("there is no terminal to ask on; send the password on standard input")
    return line.decode(errors="surrogateescape")
