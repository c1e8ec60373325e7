"""Development requests to build tests on. Each builder takes the members to change."""

from app.tools.development.routes import REPORT_EXAMPLE, REQUEST_EXAMPLE
from tests.support import samples
from tests.support.api import SHARED, succeeded


def request(**members):
    """For the executor `sandbox`, on which `builder` reports."""
    return REQUEST_EXAMPLE | members


def report(receipt, outcome="pending_or_unknown", **members):
    """A report action. A success brings the artifact that was asked for."""
    given = {"executor_profile_digest": receipt["executor_profile_digest"], "outcome": outcome}
    if outcome == "succeeded":
        given["artifact"] = built(receipt)
    return {"type": "report", "report": REPORT_EXAMPLE | given | members}


def cancellation(reason="No longer needed"):
    return {"type": "request_cancellation", "reason": reason}


def built(receipt, **members):
    """An artifact that answers this request."""
    asked = receipt["request"]
    answer = {
        "id": f"tool-of-{asked['id']}",
        "source_refs": [f"development:{asked['id']}"],
        "parent_artifact_id": asked["parent_artifact_id"],
        "repair_evidence_ref": asked["repair_evidence_ref"],
    }
    return samples.artifact(**answer | members)


async def open_request(client, id="build-7", *, scope=SHARED, **members):
    """The receipt of a new request. Its executor must exist."""
    asked = request(id=id, **members)
    return (await client.ok("/tools/development/requests", scope=scope, request=asked))["receipt"]


async def post_command(client, receipt, action, *, revision=1, event_id=None, scope=SHARED):
    event_id = f"event-{revision}" if event_id is None else event_id
    return await client.post(
        "/tools/development/commands",
        scope=scope,
        request_id=receipt["request"]["id"],
        command={"event_id": event_id, "expected_revision": revision, "action": action},
    )


async def command(client, receipt, action, **options):
    """The event of a command that must be accepted."""
    return succeeded(await post_command(client, receipt, action, **options))["event"]
