"""Arguments, listings and streams."""

import json
from types import MappingProxyType

import httpx
import pytest

from learning_ledger import OMIT, errors, models
from tests.client.support import LESSON, NOTE, answering, every, rewriting
from tests.support.api import PRIVATE, SHARED
from tests.support.conversations import calls, failure, result, summary, user
from tests.support.samples import context


@pytest.fixture
async def contexts(dana):
    ids = ["a-wanted", "b", "c", "d", "e-wanted"]
    for id in ids:
        await dana.ok("/learning/contexts", id=id, context=context())
    return ids


async def test_a_listing_follows_cursors_across_empty_pages(admin, contexts):
    wanted = admin.catalog.query(kind="context", filter={"text": "wanted"}, max_scanned_records=1)
    assert sorted([entry.resource.id async for entry in wanted]) == ["a-wanted", "e-wanted"]
    sizes = [len(page.entries) async for page in wanted.pages()]
    assert sum(sizes) == 2
    assert 0 in sizes[:-1]


async def test_one_page_is_one_request_and_its_cursor_can_be_kept(admin, contexts, wire):
    first = await admin.catalog.query(kind="context", limit=2).page()
    assert (len(first.entries), len(wire.requests)) == (2, 1)
    for cursor in (first.next_cursor, json.loads(json.dumps(first.next_cursor.to_dict()))):
        rest = await every(admin.catalog.query(kind="context", limit=2, cursor=cursor))
        assert sorted(entry.resource.id for entry in first.entries + rest) == contexts


async def test_a_listing_by_get_keeps_its_filter_on_every_page(admin, company):
    subject = "o'hara & sons+?=é"
    keys = [await company.key(name) for name in (subject, "other", subject, subject)]
    found = await every(admin.credentials.list(subject_id=subject, limit=1, cursor=None))
    assert {each.id for each in found} == {keys[nth].credential["id"] for nth in (0, 2, 3)}


@pytest.mark.parametrize("id", [".", "..", "a/../b", "50% ?#{x}", "/é\n/", "%2F"])
async def test_an_id_in_a_path_stays_one_id(agent, id):
    await agent.contexts.register(id=id, context=context())
    assert (await agent.contexts.read(id)).entry.id == id


async def test_a_nested_argument_is_any_mapping_or_model(agent, wire):
    place = {"project_id": "billing", "agent_id": "clerk", "visibility": "private"}
    for scope in (place, MappingProxyType(place), models.ScopeInput(**place)):
        await agent.learners.read_state(scope=scope)
    await agent.learners.read_state(scope=models.Scope(**PRIVATE))
    assert [body["scope"] for body in wire.bodies] == [place, place, place, PRIVATE]

    with pytest.raises(errors.InvalidRequest, match="mision_id"):
        await agent.learners.read_state(scope=models.ScopeInput(**place, mision_id="typo"))


async def test_none_is_sent_and_what_is_omitted_is_not(agent):
    async def owner(message, **whose):
        answer = await agent.conversations.append(
            scope=SHARED, thread="chat", messages=(message,), **whose
        )
        return answer.messages[0].owner

    reply = models.ConversationDraft(who="assistant", text="Yes.")
    assert await owner(user(), started_by="erin") == "erin"
    assert await owner(reply) == "erin"
    assert await owner(reply, started_by=OMIT) == "erin"
    assert await owner(reply, started_by=None) is None


async def test_a_union_with_no_tag_is_told_apart_by_its_members(agent):
    with_files = user() | {"data": {"files": []}}
    rows = [with_files, calls("a", "b"), result("a", None), failure("b"), summary(4)]
    for row in rows:
        await agent.conversations.append(
            scope=SHARED, thread="t", messages=[row], started_by="erin"
        )
    read = await agent.conversations.read(scope=SHARED, thread="t")
    names = [type(row.data).__name__.removeprefix("Conversation") for row in read.messages]
    assert names == ["Files", "Calls", "ToolResult", "ToolError", "Coverage"]
    assert [row.data.to_dict() for row in read.messages] == [row["data"] for row in rows]


async def test_free_form_json_comes_back_exactly(agent):
    value = {
        "big": 2**64 - 1,
        "one": 1,
        "float": 1.0,
        "yes": True,
        "text": "\0\u2028😀",
        "no": None,
    }
    change = LESSON | {"after": value}
    after = (await agent.learners.propose_change(scope=PRIVATE, change=change)).change.after
    assert json.dumps(after, sort_keys=True) == json.dumps(value, sort_keys=True)


@pytest.mark.parametrize(
    ("value", "naming"),
    [("caf\udce9", "Unicode"), (float("nan"), "float"), ({1}, "set"), (b"x", "bytes")],
    ids=["surrogate", "nan", "set", "bytes"],
)
async def test_what_json_cannot_hold_is_refused_unsent(agent, wire, value, naming):
    for change in (LESSON | {"after": value}, models.LearnerProposal(**LESSON | {"after": value})):
        with pytest.raises(errors.InvalidRequest, match=naming):
            await agent.learners.propose_change(scope=PRIVATE, change=change)
    assert wire.requests == []


@pytest.fixture
async def export(connect, company, dana):
    words = "one\u2028two\x85three\nfour"
    await dana.ok("/notes/save", **NOTE | {"shelf": "user"}, content=words)

    def export(**options):
        admin = connect(company.admin.secret, **options)
        return admin.erasure.export(user_id="dana", project_id=None)

    return export


async def test_a_stream_gives_a_model_for_each_line(export):
    *rows, last = await every(export(direct=True))
    assert {type(row) for row in rows} == {models.ErasureExportRow}
    assert repr("one\u2028two\x85three\nfour") in repr(rows)
    assert last.counts["notes"] == 1


@pytest.mark.parametrize(
    "cut",
    [lambda whole: b"".join(whole.splitlines(True)[:-1]), lambda whole: whole[:-5], lambda _: b""],
    ids=["between-lines", "in-a-line", "empty"],
)
async def test_a_stream_that_is_cut_short_is_an_error(export, wire, cut):
    wire.faults.append(rewriting(cut))
    with pytest.raises(errors.CutShort):
        await every(export())


async def test_a_stream_that_breaks_is_not_begun_again(export, wire):
    class Breaking(httpx.SyncByteStream, httpx.AsyncByteStream):
        def __iter__(self):
            yield b'{"table":"documents","row":{}}\n'
            raise httpx.ReadError("reset")

        async def __aiter__(self):
            for chunk in self:
                yield chunk

    headers = {"Content-Type": "application/x-ndjson"}
    wire.faults.append(answering(200, stream=Breaking(), headers=headers))
    lines = aiter(export())
    assert (await anext(lines)).table == "documents"
    with pytest.raises(errors.CutShort):
        await anext(lines)
    assert len(wire.requests) == 1


async def test_a_streams_error_is_raised_by_its_code(export, agent, wire):
    error = b'{"contract_version":1,"error":{"code":"storage_unavailable","message":"lost"}}\n'
    wire.faults.append(rewriting(lambda whole: whole.splitlines(True)[0] + error))
    with pytest.raises(errors.StorageUnavailable, match="lost"):
        await every(export())
    with pytest.raises(errors.Forbidden):
        await every(agent.audit.verify())


async def test_a_later_releases_members_values_and_variants_do_no_harm(admin, export, wire):
    await admin.freezes.set(target={"type": "agent", "agent_id": "clerk"}, mode="frozen")
    later = {b'"frozen"': b'"chilled","depth":3', b'"agent"': b'"team"'}

    def as_later(answer):
        for now, then in later.items():
            answer = answer.replace(now, then)
        return answer

    wire.faults.append(rewriting(as_later))
    (freeze,) = await every(admin.freezes.list())
    assert (freeze.mode, freeze.model_extra) == ("chilled", {"depth": 3})
    assert isinstance(freeze.target, models.Unknown)
    assert freeze.target.type == "team"
    assert freeze.to_dict()["target"] == {"type": "team", "agent_id": "clerk"}

    wire.faults.append(rewriting(lambda whole: b'{"notice":"new"}\n' + whole))
    assert (await every(export()))[0] == models.Unknown(notice="new")
