import asyncio

from tests.catalog.support import QUERY
from tests.support.api import refused

CONTEXTS = {"kind": "context"}


async def test_a_company_that_holds_its_share_is_refused_while_another_is_served(deployment):
    tight = deployment.configured(retrieval_slots=2, retrieval_wait_millis=20)
    async with tight.running() as running, running.company() as busy, running.company() as quiet:
        cursor = {"version": 1, "company_id": "x", "filter_digest": "0" * 64, "position": "00"}
        async with running.service.retrieval.slot(busy.id):
            refused(await busy.admin.post(QUERY, query=CONTEXTS), 503, "retrieval_busy")
            await quiet.admin.ok(QUERY, query=CONTEXTS)

            # Admission comes after the version and before the cursor.
            wrong_version = await busy.admin.post(QUERY, contract_version=2, query=CONTEXTS)
            refused(wrong_version, 400, "unsupported_contract_version")
            refused(await busy.admin.post(QUERY, query=CONTEXTS | {"cursor": cursor}), 503)

        refused(await busy.admin.post(QUERY, query=CONTEXTS | {"cursor": cursor}), 400)
        await busy.admin.ok(QUERY, query=CONTEXTS)


async def test_a_burst_waits_its_turn_and_gives_every_slot_back(deployment):
    async with deployment.configured(retrieval_slots=2).running() as running:
        async with running.company() as company:
            await asyncio.gather(*(company.admin.ok(QUERY, query=CONTEXTS) for _ in range(30)))

        assert running.service.retrieval.free == 2
