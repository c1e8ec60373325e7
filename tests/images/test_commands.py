"""The commands as processes, also on a full disk and under `kill -9`."""

import resource
import shutil
import signal
import sys

import pytest

from app.audit.verifying import verify_company
from app.store.database.url import SQLITE_FILE
from app.store.tree.sealing import verifier_key_of
from tests.audit.support import checkpoint
from tests.erasure.support import forget
from tests.identity.logins import works
from tests.images.support import dump, lines_of, load, problems_in, restore, save_tombstones
from tests.support.deployment import SECRET
from tests.support.processes import failed, printed, run_command

LOAD = ("image", "load", "--no-tombstones")
NEW_SECRET = "the secret that comes after the first one"

# The command, which is killed when it reports progress for the eighth time.
DYING = """
import contextlib, itertools, os, signal
from app.cli import images, main

def die_in_time(_, reports=itertools.count(1)):
    if next(reports) == 8:
        os.kill(os.getpid(), signal.SIGKILL)

images.progress_bar = lambda title: contextlib.nullcontext(die_in_time)
main.main()
"""


def killed(deployment, *arguments):
    done = deployment.command(*arguments, command=[sys.executable, "-c", DYING])
    assert done.returncode == -signal.SIGKILL, done.stderr


def on_a_full_disk(deployment, room, *arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    quiet = deployment.with_variables(PYTHONDONTWRITEBYTECODE=1)
    return quiet.command(*arguments, preexec_fn=limit)


@pytest.mark.sqlite
async def test_dump_verify_load_and_apply(deployment, company, fresh, tmp_path):
    image, note = tmp_path / "acme.image", tmp_path / "note"
    note.write_text((await checkpoint(company.admin))["note"])
    dumped = printed(deployment.command("image", "dump", company.id, image))
    successor = await company.key("successor", "credential_admin")
    await forget(company, "admin")
    company.admin = successor
    tombstones = await save_tombstones(company, tmp_path / "tombstones.json")

    auditor = {"LEDGER_DATA_DIR": str(tmp_path / "auditor")}
    key = verifier_key_of(company.store).text
    checked = run_command(auditor, "image", "verify", image, "--checkpoint", note, "--key", key)
    assert (checked.returncode, checked.stderr) == (0, "")
    assert checked.stdout == "Sound: 1 ledger row on 1 chain, 0 erased.\n"
    trusting = run_command(auditor, "image", "verify", image, "--json")
    assert printed(trusting)["report"]["ok"]
    assert "the image's own key was trusted" in trusting.stderr
    assert list((tmp_path / "auditor").iterdir()) == []

    failed(fresh.command("image", "load", image), "--no-tombstones")
    assert printed(fresh.command("company", "list"))["companies"] == []
    loaded = fresh.command("image", "load", image, "--no-tombstones")
    assert printed(loaded)["rows"] == dumped["rows"] == lines_of(image)[-1]["counts"]
    failed(fresh.command("tombstones", "apply", company.id), "there is no tombstone file")
    applied = fresh.command("tombstones", "apply", company.id, tombstones)
    assert printed(applied)["applied"]["forgets"] == 1
    assert "`company key` issues one" in applied.stderr


async def test_a_killed_dump_leaves_the_previous_image(running, full, tmp_path):
    path = shutil.copy(full.path, tmp_path / "acme.image")
    killed(running.deployment, "image", "dump", full.company.id, path)

    assert path.read_bytes() == full.path.read_bytes()
    assert len(list(tmp_path.glob(".*.partial"))) == 1
    await dump(running, full.company, path)
    assert list(tmp_path.iterdir()) == [path]


async def test_a_killed_load_leaves_no_company(full, target):
    killed(target.deployment, *LOAD, full.path)

    assert await target.store.companies() == []
    assert (await (await restore(target, full.company, full.path)).verify()).problems == []


@pytest.mark.sqlite
async def test_a_load_that_has_the_file_to_itself_survives_a_kill_and_a_full_disk(full, fresh):
    printed(fresh.command("company", "create", "earlier", "--subject", "alice"))
    journal = fresh.settings().data_dir / f"{SQLITE_FILE}-journal"

    killed(fresh, *LOAD, full.path)
    assert journal.exists()
    (only,) = printed(fresh.command("company", "list"))["companies"]
    assert only["company_id"] == "earlier"
    size = journal.with_name(SQLITE_FILE).stat().st_size
    failed(on_a_full_disk(fresh, size, *LOAD, full.path), "disk")

    await load(fresh, full.path)
    assert not journal.exists()
    assert await fresh.sql("PRAGMA journal_mode") == [("wal",)]
    async with fresh.running() as running:
        assert await running.store.check_schema() == []
        for name in ("earlier", full.company.id):
            assert (await verify_company(await running.store.company(name))).ok


async def test_a_dump_to_a_full_disk_leaves_the_previous_image(deployment, full, tmp_path):
    path = shutil.copy(full.path, tmp_path / "acme.image")
    done = on_a_full_disk(deployment, 4096, "image", "dump", full.company.id, path)

    failed(done, f"cannot write the image {path}: File too large")
    assert path.read_bytes() == full.path.read_bytes()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.sqlite
async def test_a_load_on_a_full_disk_leaves_no_company(full, target):
    failed(on_a_full_disk(target.deployment, 65536, *LOAD, full.path), "disk")

    assert await target.store.companies() == []
    await load(target.deployment, full.path)


async def test_a_column_that_an_operator_added_is_skipped_with_a_warning(full, fresh, tmp_path):
    await load(fresh, full.path)
    await fresh.sql("ALTER TABLE messages ADD COLUMN mood text")
    done = fresh.command("image", "dump", full.company.id, tmp_path / "image")

    assert printed(done)["rows"] == lines_of(full.path)[-1]["counts"]
    assert done.stderr == "warning: the image leaves out these added columns: messages.mood\n"
    assert await problems_in(tmp_path / "image") == []


async def test_a_rotation_keeps_keys_checkpoints_and_older_images(full, fresh, tmp_path):
    await load(fresh, full.path)
    rotating = fresh.configured(new_secret_key=NEW_SECRET)
    assert printed(rotating.command("secret", "rotate"))["rewrapped_keys"] == 1

    rotated = fresh.configured(secret_key=NEW_SECRET)
    async with rotated.running() as service:
        company = await service.tenant(full.company.id, full.company.admin)
        assert await works(company.admin)
        assert (await checkpoint(company.admin))["verifier_key"] == full.key.text
        await service.store.delete_company(company.id)

        (tmp_path / "old").write_text(f"{SECRET}\n")
        printed(rotated.command(*LOAD, full.path, "--old-secret-file", tmp_path / "old"))
        assert await works(company.admin)
        assert (await company.verify()).problems == []


@pytest.mark.sqlite
async def test_a_rotation_can_be_repeated_and_needs_both_secrets(full, fresh):
    await load(fresh, full.path)

    def rotate(**settings):
        return fresh.configured(**settings).command("secret", "rotate")

    failed(rotate(), "set LEDGER_NEW_SECRET_KEY")
    failed(rotate(new_secret_key="short"), "LEDGER_NEW_SECRET_KEY must hold at least 32 bytes")
    failed(rotate(new_secret_key=NEW_SECRET, secret_key="x" * 32), "wrong secret")
    done = [printed(rotate(new_secret_key=NEW_SECRET))["rewrapped_keys"] for _ in range(2)]
    assert done == [1, 0]
    failed(fresh.command("company", "list"), "wrong secret")
