"""Requests for tools in every state, each reached through a worker's reports."""

from dataclasses import dataclass
from typing import TypedDict, Unpack

from app.demo.access import new_key, scope
from app.demo.registry import tool
from learning_ledger import AsyncLedger, models

_SIGNED_AMOUNT = '''\
from decimal import Decimal


def normalise_amount(text: str) -> str:
    """Reads 1.234,50 and 1,234.50 alike, and (12.00) as a credit."""
    digits = "".join(filter(str.isdigit, text))
    amount = Decimal(digits).scaleb(-2)
    return str(-amount if text.startswith(("(", "-")) else amount)
'''
_READ_SCAN = """\
import subprocess


def read_scan(path: str) -> str:
    return subprocess.check_output(["tesseract", path, "stdout"], text=True)
"""

_Action = models.ToolReportActionInputDict | models.ToolCancellationActionDict


class _Repair(TypedDict, total=False):
    parent_artifact_id: str | None
    repair_evidence_ref: str | None


@dataclass
class _Build:
    """One request, as its requester and its worker move it."""

    requester: AsyncLedger
    worker: AsyncLedger
    where: models.ScopeInputDict
    id: str
    profile_digest: str
    revision: int = 1

    async def report(
        self,
        outcome: models.ToolReportOutcome,
        detail: str,
        cost_units: int | None,
        latency_ms: int,
        artifact: models.ToolProposalInputDict | None = None,
    ) -> None:
        report: models.ToolReportInputDict = {
            "executor_profile_digest": self.profile_digest,
            "outcome": outcome,
            "evidence_ref": f"ci://builds/{self.id}/{self.revision}",
            "detail": detail,
            "cost_units": cost_units,
            "latency_ms": latency_ms,
            "artifact": artifact,
        }
        await self._command(self.worker, outcome, {"type": "report", "report": report})

    async def cancel(self, reason: str) -> None:
        await self._command(
            self.requester, "cancel", {"type": "request_cancellation", "reason": reason}
        )

    async def _command(self, sender: AsyncLedger, event_id: str, action: _Action) -> None:
        command: models.ToolCommandInputDict = {
            "event_id": event_id,
            "expected_revision": self.revision,
            "action": action,
        }
        await sender.tools.command_development(
            scope=self.where, request_id=self.id, command=command
        )
        self.revision += 1


async def fill(admin: AsyncLedger) -> None:
    requester = await new_key(admin, "tool-planner", "tool_develop")
    worker = await new_key(admin, "tool-builder", "tool_report", "tool_read")
    billing, support = scope("billing", "clerk"), scope("support", "helper")

    async def ask(
        where: models.ScopeInputDict, id: str, objective: str, **repair: Unpack[_Repair]
    ) -> _Build:
        request: models.ToolDevelopmentRequestInputDict = {
            "id": id,
            "executor_id": "python-sandbox",
            "objective": objective,
            **repair,
        }
        opened = await requester.tools.open_development(scope=where, request=request)
        return _Build(requester, worker, where, id, opened.receipt.executor_profile_digest)

    repair: _Repair = {
        "parent_artifact_id": "normalise-amount",
        "repair_evidence_ref": "ticket:517",
    }
    build = await ask(billing, "credit-notes", "Read amounts in brackets as credits", **repair)
    await build.report("pending_or_unknown", "Reproduced the lost sign", 310, 14_200)
    fix = tool("normalise-amount-2", "normalise_amount", _SIGNED_AMOUNT, "development:credit-notes")
    await build.report("succeeded", "All 38 cases pass", 1_240, 51_800, {**fix, **repair})

    build = await ask(billing, "scanned-invoices", "Extract the text of scanned invoices")
    costly = tool("read-scan", "read_scan", _READ_SCAN, "development:scanned-invoices")
    await build.report("succeeded", "Passes after nine attempts", 7_900, 118_000, costly)

    build = await ask(billing, "exchange-rates", "Convert totals at the invoice date's rate")
    await build.report("failed", "The sandbox has no network to fetch rates", 180, 6_400)

    build = await ask(billing, "vat-numbers", "Check the form of European VAT numbers")
    await build.report("pending_or_unknown", "19 of 27 countries done", None, 42_000)

    build = await ask(support, "detect-language", "Tell which language a ticket is in")
    await build.cancel("The help desk now supplies the language")
    await build.report("cancelled", "Stopped before the first test run", 25, 1_100)

    build = await ask(support, "strip-signatures", "Remove signatures from the end of a mail")
    await build.report("pending_or_unknown", "Collecting samples", 90, 8_300)
    await build.cancel("Signatures hold the phone numbers that agents need")

    await ask(support, "order-numbers", "Find order numbers in free text")
