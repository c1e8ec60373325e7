"""Procedures that the first release stored, which indexed no instructions."""

from tests.catalog.support import SEARCH, ids
from tests.promises.releases import DATABASE, RELEASES, WITNESS
from tests.promises.test_stored_data import restore
from tests.support.api import Client


async def test_they_are_found_by_their_instructions_and_the_served_one_is_named(fresh):
    release = RELEASES["0.1.0"]
    witness = release.load(WITNESS[fresh.dialect])
    restore(fresh, release.read(DATABASE[fresh.dialect]))
    async with fresh.configured(secret_key=witness["secret"]).running() as running:
        admin = Client(running.http, witness["keys"]["admin"])
        found = (await admin.ok(SEARCH, query={"filter": {"text": "break ties"}}))["page"]["items"]
        resources = [entry["resource"] for entry in found]
        answer = await admin.ok("/company/learning/served", resources=resources)

    assert sorted(ids(found)) == ["active", "suspended"]
    assert answer["served_ids"] == ["active", "active"]
