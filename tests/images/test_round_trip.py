import asyncio
import itertools
import random
import re
import stat

import pytest

from app.catalog.kinds import RESOURCE_KINDS
from app.core.digest import encode
from app.erasure.export import start_export
from app.erasure.schemas import ErasureExportRequest
from app.images.content import imaged_tables
from app.store import Totals
from app.store.tables.own import COMPANIES
from app.store.tree.tables import CHECKPOINTS
from app.wiring import SCHEMA
from tests.audit.support import all_rows, checkpoint, consistency, report
from tests.erasure.support import say
from tests.identity.logins import log_in, works
from tests.images.support import (
    AWKWARD,
    LARGE,
    dump,
    lines_of,
    load,
    problems_in,
    restore,
    text_of,
    write_lines,
)
from tests.support.api import SHARED, succeeded
from tests.support.conversations import Conversation, calls, user
from tests.support.notes import Shelf
from tests.support.processes import printed

MADE_BY_A_MODEL = ("search_vectors", "search_progress")
LEFT_BEHIND = (
    "login_sessions",
    "login_lockouts",
    "folder_claims",
    "events",
    "event_times",
    "event_progress",
    *MADE_BY_A_MODEL,
)


async def tables_of(company):
    tables = await company.dump()
    for table in SCHEMA.derived:
        if isinstance(table, Totals):  # A total of zero says no more than its absence.
            tables[table.name] = [row for row in tables[table.name] if row[-1]]
    # Without the origin, and the signature over it.
    tables[CHECKPOINTS.name] = [(note.split("\n")[1:3], key) for note, key in tables["checkpoints"]]
    return {name: rows for name, rows in tables.items() if name not in LEFT_BEHIND}


def timeless(answer):
    return re.sub(r"'observed_at_millis': \d+", "", repr(answer))


async def resources_of(admin, kind):
    return timeless(await admin.ok("/company/learning/query", query={"kind": kind}))


async def exported(company, user_id):
    """Not by the route, which would add its look to a company that the tests share."""
    asked = ErasureExportRequest(contract_version=1, user_id=user_id, project_id=None)
    return [encode(line) async for line in await start_export(company.store, asked)]


async def answers_of(company, engine):
    admin, engine = company.admin, engine.through(company.admin.http)
    listings = ("/credentials", "/login-accounts", "/company/snapshots", "/company/freezes")
    return [
        *[succeeded(await admin.get(path)) for path in (*listings, "/company/tombstones")],
        *[await resources_of(admin, kind) for kind in RESOURCE_KINDS],
        timeless(await admin.ok("/company/learning/summary")),
        await admin.pages("/company/conversations/query"),
        await admin.ok("/company/snapshots/rollback", index=0, dry_run=True),
        await all_rows(admin),
        await exported(company, "alice"),
        await Shelf(engine).search("привіт"),
        await Shelf(engine).read("awkward"),
        await Conversation(engine, "awkward").context(),
    ]


async def test_the_filled_company_has_rows_in_every_table(full):
    empty = [name for name, rows in (await full.company.dump()).items() if not rows]
    assert empty == ["seal_queue", *MADE_BY_A_MODEL]  # A dump seals first; see the test under load.


def test_only_derived_tables_and_what_binds_to_one_database_stay_out_of_an_image():
    left_out = set(SCHEMA.tables) - {COMPANIES, *imaged_tables(SCHEMA), *SCHEMA.derived}
    assert {table.name for table in left_out} == set(LEFT_BEHIND)


@pytest.mark.parametrize("into", ["sqlite", "postgresql"])
async def test_a_company_is_the_same_in_either_database(full, spare, into):
    target, source = await spare(into), full.company
    before = await checkpoint(source.admin)
    loaded = await load(target.deployment, full.path)
    copy = await target.tenant(source.id, source.admin)

    assert loaded.rows == lines_of(full.path)[-1]["counts"]
    assert await tables_of(copy) == await tables_of(source)
    answers = [await answers_of(each, full.engine) for each in (copy, source)]
    for restored, original in zip(*answers, strict=True):
        assert restored == original
    assert await works(await log_in(target.http, copy, "alice"))

    engine = full.engine.through(target.http)
    text, call = await Conversation(engine, "awkward").messages()
    assert (text["text"], call["data"]["calls"][0]["input"]) == (AWKWARD, {"number": LARGE})
    assert (await say(engine, "erin", "awkward", "And then?"))[0]["seq"] == 3
    after = await checkpoint(copy.admin)
    assert after["note"].split("\n")[0] != before["note"].split("\n")[0]
    assert after["verifier_key"] == before["verifier_key"]
    assert await consistency(copy.admin, before["size"], after["size"])
    assert (await report(copy.admin, before["note"]))["ok"]


async def test_an_image_is_private_and_keeps_every_digit(full):
    assert stat.S_IMODE(full.path.stat().st_mode) == 0o600
    assert f'\\"cost_units\\":{LARGE}'.encode() in text_of(full.path)


async def test_rows_of_a_megabyte_that_compress_to_nothing_travel(
    running, company, dana, target, tmp_path
):
    for _ in range(3):
        await say(dana, "erin", "long", "a" * 900_000)
    copy = await restore(target, company, await dump(running, company, tmp_path / "image"))
    assert await tables_of(copy) == await tables_of(company)


async def test_the_longest_ids_and_awkward_numbers_travel(running, target, tmp_path):
    chance, numbers = random.Random(6), {"a": -0.0, "bb": 1e16, "c": 1.10, "d": 1e-7}

    def longest(size):
        return "".join(chr(chance.randrange(0x20000, 0x2A6DF)) for _ in range(size // 4))

    scope = SHARED | {"project_id": longest(256), "agent_id": longest(256)}
    thread = longest(512)
    async with running.company(longest(256)) as company:
        engine = await company.key("engine")
        await Conversation(engine, thread, scope).append(
            user(), calls("open", input=numbers), started_by=longest(256)
        )
        image = await dump(running, company, tmp_path / "image")
        copy = await restore(target, company, image)

        assert await tables_of(copy) == await tables_of(company)
    _, call = await Conversation(engine.through(target.http), thread, scope).messages()
    assert repr(call["data"]["calls"][0]["input"]) == repr(numbers)
    assert await problems_in(image) == (await copy.verify()).problems == []


async def test_an_image_from_before_a_table_and_a_column_were_added_loads(
    running, company, target, tmp_path
):
    header, *batches, end = lines_of(await dump(running, company, tmp_path / "image"))
    del header["tables"]["snapshots"], end["counts"]["snapshots"]
    place = header["tables"]["ledger"].index("verdict")
    del header["tables"]["ledger"][place]
    del next(batch for batch in batches if batch["table"] == "ledger")["columns"][place]
    older = write_lines(tmp_path / "older", [header, *batches, end], company)

    assert await problems_in(older) == []
    assert await tables_of(await restore(target, company, older)) == await tables_of(company)


async def test_dumps_beside_two_processes_that_write_are_sound(
    running, company, dana, serve, target, tmp_path
):
    server = await serve(running.deployment)
    acknowledged, stop = [], asyncio.Event()

    async def keep_writing(key):
        while not stop.is_set():
            acknowledged.extend(await say(key, "erin", "busy", "Another."))
            await asyncio.sleep(0.05)

    async def dump_by_command(path):
        arguments = ("image", "dump", company.id, path)
        printed(await asyncio.to_thread(running.deployment.command, *arguments))

    paths = [tmp_path / f"{number}.image" for number in range(3)]
    async with asyncio.TaskGroup() as writers:
        for key in (dana, dana.through(server.http)):
            writers.create_task(keep_writing(key))
        await dump_by_command(paths[0])
        for path in paths[1:]:
            at_least = len(acknowledged)
            await dump(running, company, path)
        stop.set()

    assert sorted(row["seq"] for row in acknowledged) == list(range(1, len(acknowledged) + 1))
    counts = [lines_of(path)[-1]["counts"]["messages"] for path in paths]
    assert counts[0] > 0
    assert all(earlier <= later for earlier, later in itertools.pairwise(counts))
    assert counts[-1] >= at_least
    assert [await problems_in(path) for path in paths] == [[]] * len(paths)
    assert (await (await restore(target, company, paths[-1])).verify()).ok
