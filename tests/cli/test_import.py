"""`import mem0` and `import langgraph`, against a running service."""

import asyncio
import json
from datetime import UTC, datetime
from operator import itemgetter

import httpx
import pytest
from langgraph.store.memory import InMemoryStore

from app.importing.records import Record, Refusal
from app.importing.sending import Accepted, Sender
from learning_ledger import Ledger
from learning_ledger.langgraph import LedgerStore
from tests.cli.support import HOSTILE, HOSTILE_SHOWN, at_terminal, is_plain, output
from tests.support.processes import failed

PLACE = ("--project", "billing", "--agent", "clerk")
SCOPE = {"project_id": "billing", "agent_id": "clerk", "visibility": "shared"}
MOMENT = 1_738_315_800_000  # 2025-01-31T09:30:00Z


def memory(id, user_id="dana", **changed):
    return {
        "id": id,
        "memory": f"Likes {id}",
        "hash": "5d41402abc4b2a76b9719d911017c592",
        "metadata": None,
        "created_at": "2025-01-31T01:30:00.000123-08:00",
        "updated_at": None,
        "user_id": user_id,
    } | changed


def item(*namespace, key="k", **changed):
    return {"namespace": namespace, "key": key, "value": {"n": 1}} | changed


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def counts(result):
    summary = json.loads(result.stdout)
    assert list(summary) == ["imported", "unchanged", "refused"]
    assert result.returncode == (1 if summary["refused"] else 0), result.stderr
    return tuple(summary.values())


def refusals(result):
    lines = result.stderr.splitlines()
    return [line.removeprefix("refused: record ") for line in lines if line.startswith("refused")]


@pytest.fixture
def bring(run, dana, tmp_path):
    """Imports a file's bytes, its text, or JSON."""

    async def bring(tool, content, *options, key=dana, **variables):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        file = tmp_path / "export.json"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return await run("import", tool, file, *PLACE, *options, key=key, **variables)

    return bring


@pytest.fixture
def stored(dana):
    async def stored():
        found = dana.ledger.values.search(scope=SCOPE, all_users=True, limit=100)
        return {each.key: each async for each in found}

    return stored


async def test_mem0_records_arrive_whole_with_their_owners_and_dates(bring, stored, company):
    records = [
        memory("tea", metadata={"é": [1.5, 2**64 - 1, None, "\0"]}, run_id="r", categories=["x"]),
        memory("jazz", "Zoë/1", updated_at="2025-01-31T09:30:01Z"),
        memory("numbered", 42),
        {"id": "own", "memory": "Invoices are due in 30 days", "agent_id": "clerk"},
    ]

    assert counts(await bring("mem0", {"results": records}, "--dry-run")) == (4, 0, 0)
    assert await stored() == {}
    assert counts(await bring("mem0", {"results": records})) == (4, 0, 0)

    found = await stored()
    assert [found[record["id"]].value for record in records] == records
    assert {key: (each.user_id, each.namespace) for key, each in found.items()} == {
        "tea": ("dana", ["mem0", "dana"]),
        "jazz": ("Zoë/1", ["mem0", "Zoë/1"]),
        "numbered": ("42", ["mem0", "42"]),
        "own": (None, ["mem0"]),
    }
    assert (found["tea"].created_at_millis, found["tea"].updated_at_millis) == (MOMENT, MOMENT)
    assert found["jazz"].updated_at_millis == MOMENT + 1000

    before = await company.dump()
    assert counts(await bring("mem0", records)) == (0, 4, 0)
    assert await company.dump() == before


async def test_a_langgraph_store_arrives_as_it_was(bring, stored):
    store = InMemoryStore()
    store.put(("users", "dana", "日本"), "ключ", {"b": [True, 1.0], "a": {}})
    store.put(("docs", "faq"), "hours", {"text": "9 to 5"})
    items = store.search(())
    whose = ("--user-label", 1, "--user-prefix", "users")

    result = await bring("langgraph", as_lines(each.dict() for each in items), *whose)

    assert counts(result) == (2, 0, 0)
    assert 'Read 2 records of 1 user, such as "dana".' in result.stderr
    found = await stored()
    assert {key: each.user_id for key, each in found.items()} == {"ключ": "dana", "hours": None}
    for each in items:
        kept = found[each.key]
        assert (tuple(kept.namespace), json.dumps(kept.value)) == (
            each.namespace,
            json.dumps(each.value),
        )
        lost = each.created_at - datetime.fromtimestamp(kept.created_at_millis / 1000, UTC)
        assert 0 <= lost.total_seconds() < 0.001


async def test_a_framework_key_imports_what_its_store_then_finds(bring, run, server):
    issued = await run("key", "issue", "--framework", "--subject", "m", *PLACE, "--secret-only")
    secret = output(issued).strip()
    items = [item("users", "dana", "tastes")]

    result = await bring("langgraph", items, "--user-label", 1, key=None, LEDGER_TOKEN=secret)

    assert counts(result) == (1, 0, 0)
    with Ledger(server.url, secret) as ledger:
        store = LedgerStore(ledger, project="billing", agent="clerk", user_of=itemgetter(1))
        assert store.get(("users", "dana", "tastes"), "k").value == {"n": 1}


async def test_every_shape_of_a_file_gives_the_same(bring):
    records = [memory("a", memory='} "{\u2028'), memory("b", "erin")]
    first, second = ({"count": 2, "results": [record]} for record in records)
    assert counts(await bring("mem0", records)) == (2, 0, 0)

    for shape in [
        as_lines(records),
        "\ufeff\r\n" + as_lines(records).replace("\n", "\r\n \r\n"),
        "\ufeff"
        + json.dumps({"results": records}, indent=2, ensure_ascii=False).replace("\n", "\r"),
        as_lines([first | {"next": "page-2"}, second | {"previous": "page-1"}]),
        [first, second],
    ]:
        result = await bring("mem0", shape)
        assert counts(result) == (0, 2, 0), shape
        assert "warning" not in result.stderr

    partial = await bring("mem0", first | {"next": "page-2", "relations": [{"source": "dana"}]})
    assert "`next` page" in partial.stderr
    assert "`relations` is not imported" in partial.stderr
    assert counts(await bring("mem0", {"results": []})) == (0, 0, 0)


async def test_a_file_that_is_not_json_imports_nothing(bring, stored, run, dana, tmp_path):
    good = as_lines([memory("a"), memory("b")])
    for content, cause in [
        (good + "\n{'id': 'c'}\n" + good, "not valid JSON at line 4"),
        (good + '{"id": "c", "mem', "not valid JSON at line 3"),
        (good + '{"id": "\\x"}', "not valid JSON at line 3"),
        (f"[{json.dumps(memory('a'))}", "not valid JSON at line 1"),
        ("", "is empty"),
        (good + '{"id": NaN}', "not valid JSON at line 3"),
        (good.encode("utf-16"), "not UTF-8"),
    ]:
        failed(await bring("mem0", content), cause)
    failed(await run("import", "mem0", tmp_path / "absent", *PLACE, key=dana), "cannot read")
    assert await stored() == {}


async def test_dates_in_every_spelling(bring, stored):
    clear = [
        "2025-01-31T09:30:00Z",
        "2025-01-31t09:30:00.000999999z",
        "2025-01-31 15:00:00+05:30",
        "2025-01-31 09:30:00+00",
        "20250131T093000+0000",
    ]
    local = ["2025-01-31T10:30:00", "2025-01-31 10:30"]
    unclear = {
        "01/02/2025": "not an ISO 8601 date",
        1738315800: "not an ISO 8601 date",
        "1701011200123": "not an ISO 8601 date",
        "2025-10-26T02:30:00": "change of the clocks",
        "0001-01-01T00:00:00+01:00": "outside the years",
    }
    records = [memory(str(date), created_at=date) for date in (*clear, *local, *unclear)]

    result = await bring("mem0", records)
    assert counts(result) == (5, 0, 7)
    assert "'2025-01-31T10:30:00' has no time zone" in refusals(result)[0]

    result = await bring("mem0", records, "--timezone", "Europe/Berlin")
    assert counts(result) == (2, 5, 5)
    assert all(
        cause in line for cause, line in zip(unclear.values(), refusals(result), strict=True)
    )
    assert {each.created_at_millis for each in (await stored()).values()} == {MOMENT}


@pytest.mark.parametrize("options", [(), ("--dry-run",)])
async def test_each_refused_record_is_named_and_the_rest_go_in(bring, stored, company, options):
    await company.admin.ok("/company/learners/forget", project_id="billing", user_id="gone")
    target = {"type": "learner", "project_id": "billing", "agent_id": "clerk", "user_id": "still"}
    await company.admin.ok("/company/freezes", target=target, mode="frozen")
    bad = [
        (memory("x", "gone"), "forgotten"),
        (memory("x", "still"), "a freeze covers it"),
        (memory("x", "a\nb"), "user's name"),
        (memory("x", ["dana"]), "user_id must be"),
        (memory("x", memory="x" * 1_000_001), "larger than 1,000,000 bytes"),
        (memory("x", memory="語" * 400_000), "larger than 1,000,000 bytes"),
        (memory("x", metadata=2**64), "more than 64 bits"),
        (memory("x", metadata=json.loads("[" * 60 + "]" * 60)), "nests more than 60"),
        (memory("x", memory="cut \ud83d"), "surrogate"),
        (item("users", "dana"), "not a record of mem0"),
        ("text", "not a JSON object"),
    ]
    good = [
        memory("deep", metadata=json.loads("[" * 59 + "]" * 59)),
        *(memory(f"large-{nth}", metadata="x" * 600_000) for nth in range(2)),
        *(memory(f"small-{nth}", f"user-{nth % 2}") for nth in range(202)),
    ]

    result = await bring("mem0", [record for record, _ in bad] + good, *options)

    assert counts(result) == (len(good), 0, len(bad))
    named = sorted(refusals(result), key=lambda line: int(line.replace(":", " ").split()[0]))
    assert all(cause in line for (_, cause), line in zip(bad, named, strict=True)), named
    assert named[0] == "1 (x): its user was forgotten"
    assert set(await stored()) == (set() if options else {record["id"] for record in good})


async def test_langgraph_items_must_say_whose_they_are(bring, stored):
    failed(await bring("langgraph", []), "either --user-label N or --no-users")
    failed(await bring("langgraph", [], "--no-users", "--user-label", 0), "either")
    failed(await bring("langgraph", [], "--no-users", "--user-prefix", "a"), "needs --user-label")
    failed(await bring("langgraph", [], "--no-users", "--timezone", "Mars"), "--timezone: Mars")
    bad = [
        (item("docs"), "has no label 1"),
        (item("users", 7), "1 to 16 strings"),
        (item(*"abcdefghijklmnopq"), "1 to 16 strings"),
        (item("users", "dana", key=1), "key must be a string"),
        (item("users", "dana", value=None), "value must be a JSON object"),
    ]

    result = await bring("langgraph", {"items": [each for each, _ in bad]}, "--user-label", 1)

    assert counts(result) == (0, 0, len(bad))
    assert all(cause in line for (_, cause), line in zip(bad, refusals(result), strict=True))
    assert counts(await bring("langgraph", [item("users", "dana")], "--no-users")) == (1, 0, 0)
    assert (await stored())["k"].user_id is None


async def test_the_latest_version_stays_wherever_it_comes_from(bring, stored, dana):
    later = memory("tea", memory="Prefers coffee", updated_at="2025-02-01T00:00:00Z")
    assert counts(await bring("mem0", [memory("tea"), memory("jazz")])) == (2, 0, 0)
    learned = {"namespace": ["mem0", "dana"], "key": "jazz", "value": {"memory": "Hates jazz"}}
    await dana.ledger.values.write(scope=SCOPE, user_id="dana", writes=[learned])
    records = [later, later, memory("tea"), memory("jazz")]

    result = await bring("mem0", records)

    assert counts(result) == (1, 1, 2)
    assert refusals(result) == [
        "3 (tea): record 2 is a later version of it",
        "4 (jazz): the ledger holds another value for it, which is not older",
    ]
    assert counts(await bring("mem0", records)) == (0, 2, 2)
    found = await stored()
    assert (found["tea"].value, found["jazz"].value) == (later, learned["value"])


async def test_a_record_that_fails_at_the_write_holds_up_no_other(server, dana, stored):
    def write(key, value):
        return {"namespace": ["n"], "key": key, "value": value, "updated_at_millis": MOMENT}

    def learn_meanwhile(request):
        if request.url.path.endswith("/write"):
            with Ledger(server.url, dana.secret) as agent:
                agent.values.write(scope=SCOPE, writes=[write("b", {"by": "the agent"})])

    def send():
        values = {"a": {}, "b": {}, "c": {"n": 2**64}, "d": {}}
        records = [Record(n, None, write(*each), 1) for n, each in enumerate(values.items(), 1)]
        with httpx.Client(event_hooks={"request": [learn_meanwhile]}, trust_env=False) as http:
            ledger = Ledger(server.url, dana.secret, http_client=http)
            return list(Sender(ledger, "billing", "clerk", dry_run=False).send(records))

    outcomes = await asyncio.to_thread(send)

    assert [each.key for each in outcomes if isinstance(each, Refusal)] == ["b", "c"]
    assert outcomes.count(Accepted.IMPORTED) == 2
    found = {key: each.value for key, each in (await stored()).items()}
    assert found == {"a": {}, "b": {"by": "the agent"}, "d": {}}


async def test_a_key_whose_writes_would_only_wait_imports_nothing(bring, company):
    key = await company.key("mover", "learner_host", "memory_read", "memory_write")
    before = await company.dump()

    failed(await bring("mem0", [memory("a")], key=key), "lacks memory_review", code=4)

    assert await company.dump() == before


async def test_progress_shows_in_a_pipe(bring):
    records = [item("n", key=str(nth)) for nth in range(5000)]

    result = await bring("langgraph", records, "--no-users", "--dry-run")

    assert "Reading: 5,000\n" in result.stderr
    assert "Checking: 5,000 of 5,000\n" in result.stderr


async def test_an_interrupted_import_is_finished_by_the_next(bring, variables, dana, tmp_path):
    records = [memory("x", "a"), memory(HOSTILE, "b", created_at=HOSTILE)]
    records += [memory("x", "b"), memory("x", "b", memory="Later")]
    records += [memory("x", f"user-{nth}") for nth in range(200)]
    file = tmp_path / "mixed.json"
    file.write_text(json.dumps(records))
    variables |= {"LEDGER_TOKEN": dana.secret}

    def interrupt():
        with at_terminal(variables, "import", "mem0", file, *PLACE, columns=400) as terminal:
            terminal.answer("Importing", "")
            while not list(ledger.values.namespaces(scope=SCOPE, user_id="user-1")):
                pass
            terminal.answer("", "\x03")
            return terminal.finish(), terminal.screen

    with Ledger(variables["LEDGER_URL"], dana.secret) as ledger:
        code, screen = await asyncio.to_thread(interrupt)

    assert code == 130
    assert "The same command goes on from there." in screen
    assert f"record 2 ({HOSTILE_SHOWN})" in screen
    assert "\x07" not in screen
    result = await bring("mem0", records)
    imported, unchanged, refused = counts(result)
    assert (imported + unchanged, refused) == (202, 2)
    assert min(imported, unchanged) > 0
    assert is_plain(result.stderr)
