"""Values in `change`, `memory` and `snapshot`, where they go by their namespace and key."""

from tests.cli.support import output, rows
from tests.support import snapshots
from tests.support.values import Values, written


async def test_a_value_is_reviewed_listed_and_rolled_back_by_its_name(run, company, dana):
    snapshot = await snapshots.take(company)
    write = written("currency", {"code": "EUR"}, ["preferences", "billing"])
    (change,) = await Values(dana, "erin").write(write, keep=False)
    name = "preferences/billing/currency"

    assert rows(await run("change", "list", "--kind", "value"))[0][-1] == name
    shown = output(await run("change", "list", "--diff"))
    assert f"value {name} (pending)" in shown
    assert '+   code: "EUR"' in shown
    assert output(await run("change", "keep", change["id"])).endswith(f"value {name} is kept.\n")
    assert [row[3] for row in rows(await run("memory", "values"))] == ["erin"]
    assert name in (await run("snapshot", "rollback", snapshot["id"], "--dry-run")).stderr
