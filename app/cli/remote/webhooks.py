"""`webhook`: sending the activity feed to a URL."""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.common import Yes, confirm, print_json, tell
from app.cli.remote.options import Json, JsonLines
from app.cli.remote.service import connect
from app.cli.remote.tables import Columns, print_listing
from app.cli.remote.terminal import conclude, moment, say
from app.core.errors import InvalidState

if TYPE_CHECKING:
    from learning_ledger.models import Webhook

commands = typer.Typer()
webhook_commands = typer.Typer(help="Have events sent to a URL.", no_args_is_help=True)
commands.add_typer(webhook_commands, name="webhook")

WebhookId = Annotated[str, typer.Argument(metavar="ID", help="As `webhook list` shows it.")]


@webhook_commands.command()
def create(
    url: Annotated[str, typer.Argument(metavar="URL", help="An https address of the receiver.")],
    action: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this action. Repeat it for more."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Send each event from now on to a URL. Prints the secret that checks the signatures."""
    actions: Any = action or None  # The service knows the list.
    with connect() as ledger:
        answer = ledger.webhooks.create(url=url, actions=actions)
    if as_json:
        print_json(answer.to_dict())
    else:
        tell(f"Created the webhook {answer.webhook.id}. Its secret is not shown again:")
        say(answer.secret)


@webhook_commands.command("list")
def list_webhooks(as_json: JsonLines = False) -> None:
    """List the webhooks, with what waits for each and how its last delivery went."""
    columns: Columns = {
        "id": attrgetter("id"),
        "url": attrgetter("url"),
        "actions": lambda webhook: ",".join(webhook.actions or ["all"]),
        "backlog": attrgetter("backlog"),
        "last result": _last_result,
    }
    with connect() as ledger:
        webhooks = ledger.webhooks.list().webhooks
    print_listing(webhooks, columns, as_json=as_json, empty="There is no webhook.")


@webhook_commands.command("test")
def send_sample(id: WebhookId, as_json: Json = False) -> None:
    """Send a sample event now. If it arrives, a webhook that was backing off goes on."""
    with connect() as ledger:
        answer = ledger.webhooks.test(webhook_id=id)
    if not answer.result.delivered:
        raise InvalidState(f"the sample was not delivered: {answer.result.error}")
    conclude(answer, f"Delivered: the receiver answered {answer.result.status}.", as_json=as_json)


@webhook_commands.command()
def delete(id: WebhookId, yes: Yes = False, as_json: Json = False) -> None:
    """Delete a webhook. The events that wait for it are never sent."""
    with connect() as ledger:
        for webhook in () if yes else ledger.webhooks.list().webhooks:
            if webhook.id == id:
                tell(f"Events that wait for {webhook.url}: {webhook.backlog:,}.")
                confirm("Delete this webhook?")
        answer = ledger.webhooks.delete(webhook_id=id)
    conclude(answer, "Deleted." if answer.deleted else "It was deleted already.", as_json=as_json)


def _last_result(webhook: Webhook) -> str:
    if webhook.paused:
        return "paused, since this database is a copy"
    if (result := webhook.last_result) is None:
        return "nothing sent yet"
    return f"{moment(result.at_millis)} {result.error or 'delivered'}"
