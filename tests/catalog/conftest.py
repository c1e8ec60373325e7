import pytest

from tests.support import development, experiences, samples
from tests.support.api import SHARED, succeeded
from tests.support.procedures import Lab


@pytest.fixture
async def lab(company):
    return await Lab.open(company)


@pytest.fixture
async def resources(company, lab):
    """One resource of each kind, with evidence where the kind has any, by kind."""
    writer, builder = lab.judge, await company.key("builder")
    await writer.ok("/tools/executors", profile=samples.profile())
    await writer.ok("/tools/artifacts", scope=SHARED, artifact=samples.artifact())
    receipt = await development.open_request(writer)
    await development.command(builder, receipt, development.report(receipt))
    event = await experiences.reported(writer)
    await lab.procedure("plain", "Active")
    succeeded(await lab.try_strategy(event, id="distilled"))

    scoped = {
        "experience": "run-9",
        "procedure": "plain",
        "strategy": "distilled",
        "tool_artifact": "csv-fix",
        "tool_development": "build-7",
    }
    company_wide = {"policy": "standard", "context": "invoices", "executor": "sandbox"}
    return {
        kind: {
            "kind": kind,
            "id": id,
            "scope": SHARED if kind in scoped else None,
            "private_subject_id": None,
        }
        for kind, id in (scoped | company_wide).items()
    }
