"""Verification, for the route and for the command."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator

from app.audit.schemas import (
    LedgerProblem,
    LedgerProgress,
    LedgerProgressLine,
    LedgerReport,
    LedgerReportLine,
    LedgerVerifyLine,
)
from app.store import Company
from app.store.tree.sealing import verifier_key_of
from app.store.verify.report import Progress, Report
from app.store.verify.scan import OnProgress
from app.store.verify.verification import verify

_SECONDS_BETWEEN_LINES = 0.25


async def verify_company(
    company: Company, checkpoint: str | None = None, progress: OnProgress | None = None
) -> Report:
    async with company.read(patient=True) as reader:
        return await verify(reader, verifier_key_of(company), checkpoint, progress)


async def lines(company: Company, checkpoint: str | None) -> AsyncGenerator[LedgerVerifyLine]:
    # A task of its own holds the view and never waits for the client, who is sent only the
    # latest progress.
    latest: deque[Progress] = deque(maxlen=1)
    verification = asyncio.create_task(verify_company(company, checkpoint, latest.append))
    try:
        while latest or not verification.done():
            await asyncio.wait([verification], timeout=_SECONDS_BETWEEN_LINES)
            if latest:
                yield LedgerProgressLine(progress=LedgerProgress(**latest.pop()._asdict()))
        yield report_line(verification.result())
    finally:
        verification.cancel()


def report_line(report: Report) -> LedgerReportLine:
    shown = LedgerReport(
        ok=report.ok,
        chains=report.chains,
        rows=report.rows,
        erased_rows=report.erased_rows,
        problems=[LedgerProblem(**problem._asdict()) for problem in report.problems],
    )
    return LedgerReportLine(report=shown)
