"""`activity`."""

import asyncio
from contextlib import closing

from app.cli.remote import activity
from tests.cli.support import lines, rows
from tests.support import experiences, samples
from tests.support.activity import actions, every_event
from tests.support.api import SHARED
from tests.support.learners import AGENT_TARGET, Learning
from tests.support.processes import failed


async def test_it_lists_who_did_what_newest_first(run, company, dana):
    change = await Learning(dana, SHARED, "ana").kept()
    await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="frozen")

    listed = rows(await run("activity", "--agent", "clerk", "--limit", 2))
    assert [row[1:] for row in listed] == [
        ["freeze.set", "admin", "-", "clerk", "-", "-"],
        ["change.keep", "dana", "billing", "clerk", "ana", change["id"]],
    ]
    chosen = ("--action", "change.keep", "--action", "key.issue", "--key", dana.credential["id"])
    since = ("--since", "2020-01-01")
    assert actions(lines(await run("activity", *chosen, *since, "--json"))) == ["change.keep"]
    assert rows(await run("activity", "--until", "2020-01-01T00:00+02:00")) == []


async def test_it_lists_the_history_of_a_resource(run, company, dana):
    await company.admin.ok("/learning/contexts", id="invoices", context=samples.context())
    await experiences.reported(dana, "run-9")

    listed = lines(await run("activity", "--kind", "experience", "--target", "run-9", "--json"))
    assert actions(listed) == ["experience.report", "experience.register"]


async def test_following_prints_each_event_as_it_comes(run, company):
    following = asyncio.create_task(run("activity", "--follow", "--limit", 3))
    await asyncio.sleep(0.5)
    assert not following.done()
    for name in ("ana", "bob"):
        await company.key(name)

    assert lines(await following) == await every_event(company.admin)


async def test_following_outlasts_an_outage(run, company, server, monkeypatch):
    monkeypatch.setattr(activity, "RETRY_SECONDS", 0.01)
    port = int(server.url.rpartition(":")[2])
    dropped = []

    async def relay(reader, writer):
        with closing(writer):
            while received := await reader.read(65_536):
                writer.write(received)

    async def flaky(reader, writer):
        if len(dropped) < 3:
            dropped.append(writer.close())
            return
        answers, requests = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(relay(reader, requests), relay(answers, writer))

    async with await asyncio.start_server(flaky, "127.0.0.1", 0) as proxy:
        url = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        result = await run("activity", "--follow", "--limit", 1, LEDGER_URL=url)

    assert actions(lines(result)) == ["key.issue"]
    assert result.stderr.count("Waiting for the service") == 1


async def test_a_cursor_file_gives_each_run_only_what_is_new(run, company, tmp_path):
    arguments = ("activity", "--json", "--cursor-file", tmp_path / "cursor")
    first = lines(await run(*arguments))
    assert lines(await run(*arguments)) == []
    await company.key("ana")

    assert first + lines(await run(*arguments)) == await every_event(company.admin)
    failed(await run(*arguments, "--user", "ana"), "another company, listing or filter")


async def test_bad_options_are_named(run):
    failed(await run("activity", "--follow", "--action", "freeze"), "freeze.set")
    assert "write it as 2026-03-01" in (await run("activity", "--since", "yesterday")).stderr
    failed(await run("activity", "--kind", "policy"), "--target")
