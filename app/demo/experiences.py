"""Attempts with every outcome, among them a failure whose retries lead to a repaired tool."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from app.core.digest import sha256_hex
from app.demo.access import new_key, scope
from learning_ledger import AsyncLedger, models


class _Report(NamedTuple):
    event_id: str
    outcome: models.ExperienceOutcome
    cost_units: int | None
    latency_ms: int


@dataclass(frozen=True)
class _Agent:
    client: AsyncLedger
    subject_id: str
    where: models.ScopeInputDict

    async def attempt(
        self, id: str, context_id: str, *reports: _Report, after: str | None = None
    ) -> None:
        request: models.ExperienceRequestInputDict = {
            "id": id,
            "context_id": context_id,
            "reporter_subject_id": self.subject_id,
            "accounting_unit": "tokens",
            "input": _evidence(id, "input"),
            "parent": {"attempt_id": after, "event_id": "finished"} if after else None,
        }
        registered = await self.client.experiences.register(scope=self.where, request=request)
        for revision, report in enumerate(reports, 1):
            command: models.ExperienceCommandInputDict = {
                "expected_revision": revision,
                "context_digest": registered.receipt.context_digest,
                "evidence": _evidence(id, report.event_id),
                "event_id": report.event_id,
                "outcome": report.outcome,
                "cost_units": report.cost_units,
                "latency_ms": report.latency_ms,
            }
            await self.client.experiences.report(scope=self.where, attempt_id=id, command=command)

    async def used(
        self, attempt_id: str, artifact_id: str, role: Literal["baseline", "candidate"]
    ) -> None:
        found = await self.client.tools.read_artifact(scope=self.where, artifact_id=artifact_id)
        binding: models.ExperienceLinkDict = {
            "id": role,
            "event_id": "finished",
            "artifact_id": artifact_id,
            "artifact_digest": found.artifact.artifact_digest,
            "role": role,
        }
        await self.client.experiences.bind_artifact(
            scope=self.where, attempt_id=attempt_id, binding=binding
        )


def _evidence(attempt_id: str, name: str) -> models.ExperienceEvidenceDict:
    reference = f"s3://agent-runs/{attempt_id}/{name}.json"
    return {"reference": reference, "sha256": sha256_hex(reference.encode())}


def _finished(
    outcome: models.ExperienceOutcome, cost_units: int | None, latency_ms: int
) -> _Report:
    return _Report("finished", outcome, cost_units, latency_ms)


async def fill(admin: AsyncLedger) -> None:
    async def agent(subject_id: str, where: models.ScopeInputDict) -> _Agent:
        key = await new_key(admin, subject_id, "experience_write", "experience_report", "tool_read")
        return _Agent(key, subject_id, where)

    clerk = await agent("billing-runner", scope("billing", "clerk"))
    task = "invoice-matching"
    await clerk.attempt("invoice-2041", task, _finished("succeeded", 1_840, 5_200))
    await clerk.attempt("credit-note-77", task, _finished("failed", 2_310, 7_900))
    await clerk.used("credit-note-77", "normalise-amount", "baseline")
    await clerk.attempt(
        "credit-note-77-retry", task, _finished("failed", 2_650, 8_400), after="credit-note-77"
    )
    await clerk.attempt(
        "credit-note-77-repaired",
        task,
        _Report("started", "unknown", 420, 1_300),
        _finished("succeeded", None, 4_700),
        _Report("billed", "succeeded", 1_590, 4_700),
        after="credit-note-77-retry",
    )
    await clerk.used("credit-note-77-repaired", "normalise-amount-2", "candidate")
    await clerk.attempt("invoice-2058", task)

    helper = await agent("support-runner", scope("support", "helper"))
    await helper.attempt("ticket-9130", "ticket-routing", _finished("succeeded", 610, 1_900))
    await helper.attempt("refund-412", "refund-triage", _finished("cancelled", 150, 700))
    await helper.attempt("refund-415", "refund-triage", _Report("lost", "unknown", None, 60_000))

    dana = await agent("dana", scope("support", "helper", "private"))
    await dana.attempt("notes-for-4.2", "release-notes", _finished("succeeded", 5_420, 21_000))
