"""A load into an empty database, which lifts its indexes and row-level security."""

import pytest

from app.core.errors import SetupError
from tests.audit.support import report
from tests.images.support import column, lines_of, load, restore, write_lines

INDEXES = """
    SELECT indexdef, indexname::text::regclass::oid FROM pg_indexes
    WHERE schemaname = 'public'
"""


async def indexes_of(deployment):
    return dict(map(tuple, await deployment.sql(INDEXES)))


@pytest.mark.postgresql
async def test_the_indexes_are_built_anew_and_the_schema_is_as_before(full, fresh):
    async with fresh.running() as target:
        await fresh.sql("CREATE INDEX own ON records (title) WITH (fillfactor = 70)")
        before = await indexes_of(fresh)
        copy = await restore(target, full.company, full.path)
        after = await indexes_of(fresh)

        assert after.keys() == before.keys()
        rebuilt = " ".join(index for index in before if after[index] != before[index])
        assert "records_key" in rebuilt
        assert " own " not in rebuilt
        assert await target.store.check_schema() == []
        assert (await copy.dump())["records"] == (await full.company.dump())["records"]


async def test_the_schema_is_whole_after_a_load(full, target):
    await load(target.deployment, full.path)
    assert await target.store.check_schema() == []


@pytest.mark.postgresql
async def test_beside_another_company_no_index_is_touched(full, fresh):
    async with fresh.running() as target, target.company():
        before = await indexes_of(fresh)
        copy = await restore(target, full.company, full.path)
        assert await indexes_of(fresh) == before
        assert (await report(copy.admin))["ok"]


async def test_a_row_that_comes_twice_is_refused_and_leaves_the_schema_whole(full, fresh, tmp_path):
    lines = lines_of(full.path)
    positions = column(lines, "leaves", "position")
    positions[0] = positions[1]
    path = write_lines(tmp_path / "bad", lines, full.company)

    async with fresh.running() as target:
        with pytest.raises(SetupError, match="cannot be loaded"):
            await load(fresh, path)
        assert await target.store.check_schema() == []
        assert await target.store.companies() == []
