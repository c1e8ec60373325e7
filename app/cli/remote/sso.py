"""`sso`: the company's OpenID Connect provider."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import Yes, confirm, print_json
from app.cli.remote.options import Json
from app.cli.remote.service import connect
from app.cli.remote.terminal import conclude, say
from app.core.capabilities import ROLES, Role
from app.core.errors import InvalidRequest

if TYPE_CHECKING:
    from learning_ledger.models import SsoResponse

commands = typer.Typer()
sso_commands = typer.Typer(help="Set up single sign-on to the console.", no_args_is_help=True)
commands.add_typer(sso_commands, name="sso")

# Past any secret that the service takes, so that it is the service that refuses a long one.
_LONGEST_LINE = 16_384


@sso_commands.command("set")
def set_provider(
    issuer: Annotated[str, typer.Option(metavar="URL", help="As the provider spells it.")],
    client_id: Annotated[str, typer.Option(metavar="ID", help="From the provider.")],
    roles_claim: Annotated[str, typer.Option(metavar="NAME", help="The claim that decides roles.")],
    role: Annotated[
        list[str],
        typer.Option(
            metavar="VALUE=ROLE",
            help=f"Give whoever has this value a role: {', '.join(ROLES)}. May be repeated.",
        ),
    ],
    scope: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also ask for this scope. May be repeated."),
    ] = None,
    keep_secret: Annotated[
        bool, typer.Option("--keep-secret", help="Keep the client secret that is stored.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Set the provider, in place of all earlier settings.

    The client secret is asked for on a terminal, and is otherwise the first line of standard input.
    """
    roles = _roles(role)
    with connect() as ledger:
        ledger.sso.read()  # A wrong key is refused before the question for the secret.
        answer = ledger.sso.set(
            issuer=issuer,
            client_id=client_id,
            client_secret=None if keep_secret else _secret(),
            roles_claim=roles_claim,
            roles={**roles},
            scopes=scope or [],
        )
    _show(answer, as_json=as_json)


@sso_commands.command()
def show(as_json: Json = False) -> None:
    """Show the settings, and the redirect URI to register with the provider."""
    with connect() as ledger:
        _show(ledger.sso.read(), as_json=as_json)


@sso_commands.command()
def check() -> None:
    """Test that the service reaches the provider. Only a sign-in tests the client and the roles."""
    with connect() as ledger:
        link = ledger.sso.read().sign_in_url
        ledger.sso.start(tenant_id=ledger.identity.read().credential.tenant_id)
    say(f"The provider answers, and its issuer matches. Sign in at {link}")


@sso_commands.command()
def remove(yes: Yes = False, as_json: Json = False) -> None:
    """Turn single sign-on off, which ends its sessions."""
    if not yes:
        confirm("Turn single sign-on off, and end its sessions?")
    with connect() as ledger:
        answer = ledger.sso.remove()
    conclude(answer, "Single sign-on is off.", as_json=as_json)


def _show(answer: SsoResponse, *, as_json: bool) -> None:
    if as_json:
        print_json(answer.to_dict())
        return
    if provider := answer.provider:
        say(f"Issuer:       {provider.issuer}")
        say(f"Client:       {provider.client_id}")
        say(f"Scopes:       {' '.join(['openid', 'profile', 'email', *provider.scopes])}")
        say(f"Roles claim:  {provider.roles_claim}")
        for value, role in provider.roles.items():
            say(f"  {value} = {role}")
        say(f"Sign in at:   {answer.sign_in_url}")
    else:
        say("Single sign-on is off.")
    say(f"Redirect URI: {answer.redirect_uri}")


def _roles(pairs: list[str]) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for pair in pairs:
        value, _, name = pair.rpartition("=")  # A directory's group has `=` in its own name.
        role = next((each for each in ROLES if each == name), None)
        if not value or role is None:
            raise InvalidRequest(f"--role {pair}: must be VALUE=ROLE, with {', '.join(ROLES)}")
        if roles.setdefault(value, role) != role:
            raise InvalidRequest(f"--role {pair}: that value has the role {roles[value]} already")
    return roles


def _secret() -> str:
    """Never an argument, which other users of the machine and the shell's history would see."""
    if sys.stdin.isatty():
        return str(typer.prompt("Client secret", hide_input=True, err=True))
    if line := sys.stdin.buffer.readline(_LONGEST_LINE).rstrip(b"\r\n"):
        return line.decode(errors="replace")
    raise InvalidRequest("there is no terminal to ask on; send the client secret on standard input")
