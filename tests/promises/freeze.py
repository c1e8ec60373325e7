"""Keeps what this release stores and accepts, for every later one to be tested against."""

import asyncio
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from app.core.version import VERSION
from app.search.vector_tables import PROGRESS, VECTORS
from app.store import Store
from app.store.database.url import SQLITE_FILE
from app.wiring import SCHEMA
from tests.audit.support import append, checkpoint
from tests.identity.logins import PASSWORD
from tests.images.support import dump, fill_every_table, save_tombstones
from tests.promises import commands, releases
from tests.promises.answers import Interview
from tests.promises.releases import FROZEN, Release
from tests.support import procedures, samples
from tests.support.api import SHARED
from tests.support.contract import document
from tests.support.deployment import SECRET, Deployment
from tests.support.postgres import Cluster, find_programs
from tests.support.processes import ROOT

COMPANY = "acme"


def main():
    folder = FROZEN / VERSION
    if folder.exists():
        sys.exit(f"error: {VERSION} is frozen already, and stays as it is; raise the version")
    if not find_programs():
        sys.exit("error: PostgreSQL's programs were not found; install them")

    with tempfile.TemporaryDirectory() as scratch:
        release = Release(Path(scratch, VERSION))
        release.folder.mkdir()
        release.save(releases.OPENAPI, document())
        release.save(releases.COMMANDS, commands.describe())
        asyncio.run(_freeze_sqlite(release, Path(scratch, "sqlite")))
        asyncio.run(_freeze_postgresql(release, Path(scratch, "postgresql")))
        shutil.copytree(release.folder, folder, copy_function=shutil.copyfile)
    for file in sorted(folder.iterdir()):
        print(f"{file.stat().st_size:>9,}  {file.relative_to(ROOT)}")


async def _freeze_sqlite(release, data_dir):
    deployment = Deployment.of(data_dir)
    async with deployment.running() as running, running.company(COMPANY) as company:
        release.save(releases.WITNESS["sqlite"], await _fill(company))
        await dump(running, company, release.folder / releases.IMAGE)
        await save_tombstones(company, release.folder / releases.TOMBSTONES)
    await _leave_rows_unsealed(deployment)
    await deployment.sql("PRAGMA wal_checkpoint(TRUNCATE)")
    release.write(releases.DATABASE["sqlite"], (data_dir / SQLITE_FILE).read_bytes())


async def _freeze_postgresql(release, data_dir):
    with Cluster(fsync="off") as cluster:
        deployment = Deployment.of(data_dir, cluster.url)
        async with deployment.running() as running, running.company(COMPANY) as company:
            release.save(releases.WITNESS["postgresql"], await _fill(company))
        await _leave_rows_unsealed(deployment)
        source = cluster.url.replace("ledger@", "postgres@")
        command = [cluster.programs / "pg_dump", "--format=custom", "--compress=0", source]
        release.write(releases.DATABASE["postgresql"], subprocess.check_output(command))


async def _fill(company):
    """Gives what someone who had used the company would know of it."""
    engine = await fill_every_table(company)
    await engine.ok("/learning/policies", id="quick", definition=samples.policy(**procedures.QUICK))
    lab = procedures.Lab(await company.key("judge"), SHARED)
    for state in ("Active", "Suspended"):
        await lab.propose(state.lower(), policy_id="quick")
        await lab.drive(state.lower(), state, policy_id="quick")
    revoked = await company.key("leaver")
    await company.admin.ok(f"/credentials/{revoked.credential['id']}/revoke", expected_revision=1)

    keys = {"admin": company.admin.secret, "engine": engine.secret, "revoked": revoked.secret}
    return {
        "secret": SECRET,
        "company_id": company.id,
        "keys": keys,
        "login": {"username": "alice", "password": PASSWORD},
        "answers": await Interview(engine.http, keys).conduct(),
        "checkpoint": await checkpoint(company.admin),
    }


async def _leave_rows_unsealed(deployment):
    """With no service running, which would empty the queue."""
    async with Store(deployment.settings(), SCHEMA) as store:
        company = await store.company(COMPANY)
        await append(company, count=2)
        async with company.read() as reader:
            # Only a model fills these, and it fills them again.
            filled = [each for each in SCHEMA.tables if each not in (VECTORS, PROGRESS)]
            empty = [each.name for each in filled if not await reader.fetch(each.all_rows)]
    assert not empty, f"`fill_every_table` leaves these empty: {empty}"


if __name__ == "__main__":
    main()
