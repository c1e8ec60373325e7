"""What an earlier release stored opens in this one, verifies, reads the same, and can grow."""

import asyncio
import json
import re
import shutil
import subprocess

import pytest

from app.catalog.kinds import RESOURCE_KINDS
from app.core.capabilities import OVERSIGHT
from app.images.folder import Folder
from app.store import recomputing
from app.store.database.url import SQLITE_FILE
from app.wiring import ROUTES
from tests.audit.support import all_rows, checkpoint, consistency, report
from tests.identity.logins import attempt, works
from tests.images.support import lines_of, load
from tests.promises import releases
from tests.promises.answers import ask, losses
from tests.promises.releases import DATABASE, RELEASES, WITNESS
from tests.support.activity import every_event
from tests.support.api import SHARED, Client, succeeded
from tests.support.conversations import Conversation, user
from tests.support.deployment import Deployment
from tests.support.postgres import find_programs, need
from tests.support.procedures import LOSS, Lab
from tests.support.processes import printed
from tests.support.recall import Recall


@pytest.fixture(params=RELEASES)
def release(request):
    return RELEASES[request.param]


def restore(deployment, content):
    if deployment.dialect == "sqlite":
        directory = deployment.settings().data_dir
        directory.mkdir(mode=0o700, exist_ok=True)
        (directory / SQLITE_FILE).write_bytes(content)
    else:
        program = need(find_programs(), "pg_restore") / "pg_restore"
        options = ["--no-owner", "--single-transaction", f"--dbname={deployment.url}"]
        subprocess.run([program, *options], input=content, check=True)


async def serves_as_it_did(deployment, witness):
    async with deployment.running() as running:
        http, keys, kept = running.http, witness["keys"], witness["checkpoint"]
        admin = Client(http, keys["admin"])
        assert await running.store.check_schema() == []
        assert (await report(admin, kept["note"]))["problems"] == []

        for earlier in witness["answers"]:
            found = list(losses(earlier["answer"], await ask(http, keys, earlier)))
            assert not found, (earlier["path"], earlier["body"], found)
        await has_its_history(admin)
        login = succeeded(await attempt(http, witness["company_id"], **witness["login"]))
        assert await works(Client(http, login["session"]["token"]))
        for token in (keys["admin"], keys["engine"], login["session"]["token"]):
            await opens_what_it_did(Client(http, token))

        await carry_on(admin, Client(http, keys["engine"]))
        latest = await checkpoint(admin)
        assert latest["verifier_key"] == kept["verifier_key"]
        assert await consistency(admin, kept["size"], latest["size"])
        assert (await report(admin, kept["note"]))["problems"] == []


async def opens_what_it_did(client):
    """Before roles, `credential_admin` opened all that they now share, and nothing else did."""
    spec = succeeded(await client.get("/identity"))["credential"]["spec"]
    assert "requests_per_minute" not in spec
    for route in ROUTES:
        if needed := set(route.declared.permission.company_wide):
            then = {"credential_admin" if each in OVERSIGHT else each for each in needed}
            # The capability is checked first, so a bad version tells without doing anything.
            path = re.sub(r"\{.*?\}", "1", route.path_format)
            response = await client.http.request(
                route.method, path, params={"contract_version": 2}, headers=client.headers
            )
            expected = 400 if then <= set(spec["capabilities"]) else 403
            assert response.status_code == expected, route.name


async def has_its_history(admin):
    """The earlier release had no feed, and its ledger rows name no resource."""
    events = await every_event(admin)
    actions = {event["action"] for event in events}
    assert {"key.issue", "change.keep", "freeze.set", "user.forget", "redact"} <= actions
    # The tests that filled the company wrote rows of a kind of their own.
    own_rows = {row["id"] for row in await all_rows(admin) if row["kind"] == "noted"}
    assert {event["id"] for event in events if event["action"] == "other"} == own_rows
    of_resources = [event for event in events if event["target"]["type"] in RESOURCE_KINDS]
    assert {"experience.report", "procedure.evaluate"} <= {each["action"] for each in of_resources}
    assert [event for event in of_resources if not event["target"]["resource"]] == []
    (own, *_) = await every_event(admin, resource=of_resources[-1]["target"]["resource"])
    assert own["action"].endswith((".register", ".propose", ".request"))


async def carry_on(admin, engine):
    """Recalls, extends, changes, rolls back and erases rows that the earlier release wrote."""
    recalled = await Recall(engine, "bob").items("paid invoices", sources=["messages"])
    assert [item["ref"] for item in recalled] == [{"thread": "with-bob", "seq": 1}]

    appended = await Conversation(engine, "awkward").append(user(), started_by="erin")
    assert [message["seq"] for message in appended] == [3]

    lab = Lab(await admin.key("judge"), SHARED)
    failure = await lab.submit("later", to="active", policy_id="quick", phase="Monitoring", **LOSS)
    assert failure["state_after"] == "Suspended"

    oldest = succeeded(await admin.get("/company/snapshots"))["page"]["items"][-1]
    await admin.ok("/company/snapshots/rollback", snapshot_id=oldest["id"])
    forgotten = await admin.ok("/company/learners/forget", user_id="bob", project_id=None)
    assert forgotten["receipt"]["deleted"]["messages"] > 0


async def test_a_database_is_upgraded_and_serves(release, fresh, monkeypatch):
    monkeypatch.setattr(recomputing, "_MOST_SUMS", 20)  # As if it were large.
    witness = release.load(WITNESS[fresh.dialect])
    restore(fresh, release.read(DATABASE[fresh.dialect]))
    await serves_as_it_did(fresh.configured(secret_key=witness["secret"]), witness)


async def test_an_image_loads_and_serves(release, fresh):
    witness = release.load(WITNESS["sqlite"])
    deployment = fresh.configured(secret_key=witness["secret"])
    image, tombstones = release.folder / releases.IMAGE, release.folder / releases.TOMBSTONES
    arguments = ("image", "load", image, "--tombstones", tombstones)
    loaded = printed(await asyncio.to_thread(deployment.command, *arguments))
    assert loaded["company_id"] == witness["company_id"]
    assert lines_of(image)[-1]["counts"].items() <= loaded["rows"].items()
    await serves_as_it_did(deployment, witness)


async def test_an_image_directory_goes_on_and_its_image_takes_later_restrictions(
    release, fresh, tmp_path
):
    witness, image = release.load(WITNESS["sqlite"]), release.folder / releases.IMAGE
    earlier = json.loads((release.folder / releases.TOMBSTONES).read_bytes())["tombstones"]
    deployment = fresh.configured(secret_key=witness["secret"])
    await load(deployment, image)
    deployment = deployment.configured(image_dir=tmp_path / "images")
    async with deployment.running() as running:
        admin = Client(running.http, witness["keys"]["admin"])
        folder = Folder(tmp_path / "images", await running.store.company(witness["company_id"]))
        folder.path.mkdir(parents=True)
        shutil.copyfile(release.folder / releases.TOMBSTONES, folder.tombstone_file)
        assert folder.read_tombstones().model_dump(include=set(earlier)) == earlier

        await admin.ok("/company/freezes", target={"type": "company"}, mode="off")
        assert folder.read_tombstones().forgotten == earlier["forgotten"]
        await running.store.delete_company(witness["company_id"])
        restored = (await load(deployment, image)).restored

    assert {sort: count for sort, count in restored.applied.items() if count} == {"freezes": 1}
    assert not restored.is_copy


def test_an_image_verifies_with_no_secret(release, tmp_path):
    kept = release.load(WITNESS["sqlite"])["checkpoint"]
    (tmp_path / "note").write_bytes(kept["note"].encode())
    trusted = ("--checkpoint", tmp_path / "note", "--key", kept["verifier_key"])
    stranger = Deployment.of(tmp_path / "data").configured(secret_key=None)
    result = stranger.command(
        "image", "verify", release.folder / releases.IMAGE, *trusted, "--json"
    )
    assert printed(result)["report"]["problems"] == []
