"""Experiences to build tests on. Each builder takes the members to change."""

from app.experiences.routes import COMMAND_EXAMPLE, LINK_EXAMPLE, REQUEST_EXAMPLE
from tests.support.api import SHARED, succeeded


def request(**members):
    """In the context `invoices`, to be reported on by `dana`."""
    return REQUEST_EXAMPLE | members


def command(receipt, **members):
    """The first report on this attempt, a success."""
    return COMMAND_EXAMPLE | {"context_digest": receipt["context_digest"]} | members


def link(artifact, **members):
    ids = {
        "artifact_id": artifact["proposal"]["id"],
        "artifact_digest": artifact["artifact_digest"],
    }
    return LINK_EXAMPLE | ids | members


def selection(*events, **members):
    """Cites these events, in the context and unit of the first."""
    receipt = events[0]["record"]["receipt"]
    return {
        "context_digest": receipt["context_digest"],
        "accounting_unit": receipt["request"]["accounting_unit"],
        "events": [
            {
                "attempt_id": event["record"]["receipt"]["request"]["id"],
                "event_id": event["command"]["event_id"],
                "event_digest": event["event_digest"],
            }
            for event in events
        ],
    } | members


async def register(client, id="run-9", *, scope=SHARED, **members):
    """The receipt of an attempt that the client itself reports on. Its context must exist."""
    members = {"id": id, "reporter_subject_id": client.credential["spec"]["subject_id"]} | members
    return (await client.ok("/experiences", scope=scope, request=request(**members)))["receipt"]


async def post_report(client, receipt, *, scope=SHARED, **members):
    return await client.post(
        "/experiences/events",
        scope=scope,
        attempt_id=receipt["request"]["id"],
        command=command(receipt, **members),
    )


async def report(client, receipt, **members):
    """The event of a report that must be accepted."""
    return succeeded(await post_report(client, receipt, **members))["event"]


async def reported(client, id="run-9", *, scope=SHARED, context_id="invoices", **members):
    """Registers an attempt and reports on it once. The members are the command's."""
    receipt = await register(client, id, scope=scope, context_id=context_id)
    return await report(client, receipt, scope=scope, **members)


async def post_binding(client, artifact, attempt_id="run-9", *, scope=SHARED, **members):
    binding = link(artifact, **members)
    return await client.post(
        "/experiences/artifacts", scope=scope, attempt_id=attempt_id, binding=binding
    )
