"""`find` and `redact`."""

import pytest

from tests.cli.support import rows
from tests.erasure.support import find, learn, nonzero, say
from tests.retention.support import texts
from tests.support.procedures import Lab
from tests.support.processes import failed, printed

THREAD = ("--thread", "chat", "--project", "billing", "--agent", "clerk")


@pytest.mark.parametrize(
    "saved", [b"HUNTER2", b"hunter2\n", b"\xef\xbb\xbfhunter2\r\n", b"\r\nhunter2\r\n \r\n"]
)
async def test_a_text_is_found_however_it_was_saved(run, dana, saved):
    await say(dana, "erin", "chat", "Hello.", "It is hunter2\x1b[2J")

    assert rows(await run("find", stdin=saved)) == [
        ["messages", "chat #2", "text", "billing", "clerk", "erin", "It is hunter2\\x1b[2J"]
    ]


@pytest.mark.parametrize(
    ("stdin", "naming"),
    [
        (b"", "standard input"),
        (b"ab", "at least 3"),
        (b"one\ntwo", "several lines"),
        (b"x" * 10**6, "1024"),
        ("hunter2".encode("utf-16"), "UTF-8"),
        ("hunter2".encode("utf-16-le"), "UTF-8"),
        (b"one\rtwo", "several lines"),
    ],
    ids=["none", "short", "lines", "long", "utf-16", "utf-16-unmarked", "cr"],
)
async def test_a_bad_text_is_refused(run, stdin, naming):
    failed(await run("redact", "--text", "--yes", stdin=stdin), naming)


async def test_a_text_is_redacted_only_once_confirmed_and_never_echoed(run, company, dana):
    await say(dana, "erin", "chat", "It is hunter2.")
    await learn(dana, "omar", "login", "Use hunter2")

    unconfirmed = await run("redact", "--text", stdin=b"hunter2")
    assert (unconfirmed.returncode, "rewrites 3 rows" in unconfirmed.stderr) == (1, True)
    done = await run("redact", "--text", "--user", "erin", "--yes", stdin=b"hunter2")

    assert nonzero(printed(done)["receipt"]["deleted"]) == {"messages": 1}
    assert "hunter2" not in done.stdout + done.stderr
    assert {item["user_id"] for item in await find(company, "hunter2")} == {"omar"}


async def test_a_message_and_then_its_thread_are_redacted(run, company, dana):
    await say(dana, "erin", "chat", "one", "two")
    for options, naming in [
        ((), "give one of"),
        (("--text", *THREAD), "give one of"),
        (("--thread", "chat"), "--project and --agent"),
        ((*THREAD, "--user", "omar"), "--user goes only with --text"),
        (("--resource", "standard"), "--kind"),
    ]:
        failed(await run("redact", *options, "--yes"), naming)

    await run("redact", *THREAD, "--seq", "1", "--yes")
    assert await texts(company) == ["two"]
    await run("redact", *THREAD, "--yes")
    assert await find(company, "two") == []


async def test_a_resource_is_redacted_and_shown_so(run, company):
    await (await Lab.open(company)).propose("by-number", instructions="Log in with hunter2.")

    printed(await run("redact", "--resource", "by-number", "--kind", "procedure", "--yes"))

    assert await find(company, "hunter2") == []
    assert "(rejected, redacted)" in (await run("show", "procedure", "by-number")).stdout
