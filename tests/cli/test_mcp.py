"""The MCP server as a process, with the SDK's own client. A start is slow, so tests do much."""

import json
import re
import shlex
import signal
import socket
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client

from app.client.workspace import project_scope
from tests.cli.support import at_terminal, output
from tests.support.api import SHARED
from tests.support.learners import AGENT_TARGET
from tests.support.mcp import NOTE_TOOLS, Session
from tests.support.notes import Shelf, stock
from tests.support.processes import COMMAND, ROOT, environment, failed, printed, run_command

BILLING = ("--project", "billing", "--agent", "clerk")
ASKING = ("memory_read", "memory_write")
PLAN = {"shelf": "project", "name": "plan"}


@pytest.fixture
def connect(tmp_path):
    """Starts the server that a client's configuration describes. A stray line fails the test."""

    @asynccontextmanager
    async def connect(entry, **options):
        unreadable, log = [], tmp_path / "mcp.log"

        async def on_message(message):
            if isinstance(message, Exception):
                unreadable.append(message)

        server = StdioServerParameters(**entry | {"env": environment(entry["env"])}, cwd=tmp_path)
        with log.open("w") as errors:
            transport = stdio_client(server, errors)
            async with Client(transport, message_handler=on_message, **options) as client:
                yield Session(client, log)
        assert unreadable == []
        assert "Traceback" not in log.read_text()

    return connect


def entry(url, key, arguments=BILLING):
    return {
        "command": COMMAND[0],
        "args": [*COMMAND[1:], "mcp", *arguments],
        "env": {"LEDGER_URL": url, "LEDGER_TOKEN": key.secret},
    }


async def test_as_the_readme_has_it_a_note_awaits_approval_and_is_found_next_session(
    run, company, connect
):
    readme = (ROOT / "README.md").read_text()
    issuing = re.search(r"learning-ledger (key issue --mcp.*)", readme)[1]
    (configured,) = printed(await run(*shlex.split(issuing)))["mcpServers"].values()
    shown = json.loads(re.search(r'```json\n(\{"mcpServers".*?)```', readme, re.DOTALL)[1])
    shown = shown["mcpServers"]["ledger-memory"]
    assert (configured["args"], set(configured["env"])) == (shown["args"], set(shown["env"]))
    assert Path(configured["command"]).name == shown["command"]
    content = "Brief answers, s'il vous plaît.\u2028😀"

    async with connect(configured) as first:
        assert first.client.server_info.name == "ledger-memory"
        tools = await first.tools()
        assert list(tools) == NOTE_TOOLS
        hints = [tool.annotations for tool in tools.values()]
        assert [each.read_only_hint for each in hints] == [True, False, False, False]
        assert [each.destructive_hint for each in hints] == [False, True, True, True]
        assert tools["memory_save"].input_schema["required"] == ["shelf", "name", "content"]
        assert "64 bytes" in tools["memory_save"].input_schema["properties"]["name"]["description"]

        said = await first.call("memory_save", shelf="user", name="tone", content=content)
        assert re.match("Pending: .* awaits approval", said)
        assert await first.search("How brief should I be?") == []
        assert first.log == ""

    (change,) = await company.admin.pages("/company/changes/query", verdict="pending")
    assert change["id"] in said
    output(await run("change", "keep", change["id"]))

    # With the handshake of the protocol's earlier revisions, which many clients still speak.
    async with connect(configured, mode="legacy") as second:
        (note,) = await second.search("How brief should I be?")
        assert (note["shelf"], note["name"], note["content"]) == ("user", "tone", content)
        assert content in second.client.instructions
        assert content in await second.block()


async def test_a_reviewers_writes_take_effect_and_can_be_rolled_back(server, company, connect):
    key = await company.key("dana", *ASKING, "memory_review", "memory_checkpoint")
    shelf = Shelf(key)

    async with connect(entry(server.url, key)) as session:
        assert list(await session.tools()) == [*NOTE_TOOLS, "persist_memory", "rollback_memory"]
        assert "snapshot" in await session.error("rollback_memory", index=0)
        assert (await session.call("memory_save", **PLAN, content="red")).startswith("Done")
        assert "pass its hash" in await session.error("memory_save", **PLAN, content="green")
        (note,) = await session.search("red")
        await session.call("memory_save", **PLAN, content="green", if_hash=note["hash"])
        await session.call("memory_save", shelf="user", name="old", content="Stale.")
        taken = re.search(r"snapshot (\S+)\.", await session.call("persist_memory"))[1]

        await session.call("memory_patch", **PLAN, old_text="green", new_text="blue")
        await shelf.but(agent_id="auditor").patch("plan", "blue", "dark blue")
        await session.call("memory_forget", shelf="user", name="old")
        await session.call("memory_save", shelf="project", name="new", content="Fresh.")
        await shelf.but(agent_id="auditor").save("others")
        before = await session.block()
        assert ("dark blue" in before, "Stale." in before) == (True, False)

        assert "exactly one of" in await session.error("rollback_memory")
        outline, *moves = (await session.call("rollback_memory", index=0, dry_run=True)).split("\n")
        assert re.fullmatch(f"Nothing was changed.*{taken}.*: 2 restored, 1 removed.", outline)
        assert sorted(moves) == [
            "- removed: `new` (project shelf)",
            "- restored: `old` (user shelf)",
            "- restored: `plan` (project shelf), with another agent's edits to it",
        ]
        assert await session.block() == before

        said = await session.call("rollback_memory", index=0)
        assert said.startswith(f"Rolled back to snapshot {taken}")
        assert {each["name"] for each in (await shelf.block())["shown"]} == {
            "old",
            "others",
            "plan",
        }
        assert (await shelf.read("plan"))["content"] == "green"
        await session.call("rollback_memory", snapshot_id=re.search(r"_id (\S+)\.", said)[1])
        assert await session.block() == before

        await stock(company.store, {f"note-{number}": "Text." for number in range(99)})
        said = await session.call("rollback_memory", snapshot_id=taken, dry_run=True)
        assert said.endswith("\n- and 2 more")


async def test_each_refusal_tells_the_model_why_and_the_session_goes_on(server, company, connect):
    key = await company.key("dana", *ASKING, "memory_checkpoint", grants=[SHARED])
    await stock(company.store, {"plan": "aaa"} | {f"z{number}": "é" * 150 for number in range(9)})
    patch = PLAN | {"old_text": "aaa", "new_text": "b", "request_id": "turn-1"}

    async with connect(entry(server.url, key)) as session:
        instructions = session.client.instructions
        assert 1600 < len(instructions.encode()) <= 2000
        assert instructions.endswith("Use memory search to read them.\n")
        assert "é" * 150 in instructions
        assert list(await session.tools()) == [*NOTE_TOOLS, "persist_memory"]
        assert (await session.call("persist_memory", label="Start")).startswith("Took snapshot")

        saving = {"shelf": "project", "name": "new", "content": "Text."}
        for tool, arguments, advice in [
            ("memory_save", saving | {"name": "My Note"}, "as in `deploy-steps`"),
            ("memory_save", saving | {"content": "x" * 4097}, "4096"),
            ("memory_save", saving | {"content": "x" * 200_000}, "bytes"),
            ("memory_save", saving | {"user_id": "erin"}, "user_id"),
            ("memory_save", saving | {"shelf": "user"}, "the project is billing, the agent clerk"),
            ("memory_save", PLAN, "content"),
            ("memory_patch", patch | {"old_text": "aa"}, "occurs 2 times; add some of the text"),
            ("memory_forget", PLAN | {"name": "other"}, "search for the right name"),
            ("memory_search", {"query": "plan", "limit": 51}, "limit"),
            ("rollback_memory", {"index": 0}, "memory_review"),
        ]:
            assert advice in await session.error(tool, **arguments)
        with pytest.raises(MCPError, match="there is no tool memory_erase"):
            await session.call("memory_erase")
        with pytest.raises(MCPError, match="the only resource is memory://block"):
            await session.client.read_resource("memory://other")

        await session.call("memory_patch", **patch)
        (change,) = await company.admin.pages("/company/changes/query", verdict="pending")
        await company.admin.ok(
            "/company/changes/decide", change_id=change["id"], verdict="rejected"
        )
        assert re.match("Not in effect: .* rejected", await session.call("memory_patch", **patch))

        await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="frozen")
        assert "frozen" in await session.error("memory_save", **saving)
        await company.admin.ok(f"/credentials/{key.credential['id']}/revoke", expected_revision=1)
        assert "wrong, expired or revoked" in await session.error("memory_search", query="plan")


async def test_a_service_that_is_down_is_named_and_used_once_it_is_up(
    served, serve, dana, connect, tmp_path
):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        port = unanswered.getsockname()[1]
        url = f"http://127.0.0.1:{port}"
        complaint = f"cannot reach the service at {url}"

        async with connect(entry(url, dana, arguments=())) as session:
            assert complaint in session.log
            assert complaint in session.client.instructions
            assert list(await session.tools()) == NOTE_TOOLS
            assert complaint in await session.error("memory_save", **PLAN, content="Text.")
            with pytest.raises(MCPError, match=complaint):
                await session.block()

            unanswered.close()
            await serve(served, "--port", port)
            await session.call("memory_save", **PLAN, content="Text.")

    by_default = {"project_id": project_scope(str(tmp_path.resolve())), "agent_id": "assistant"}
    (change,) = await dana.pages("/learners/changes/query", scope=SHARED | by_default)
    assert (change["subject"], change["verdict"]) == ("plan", "kept")


async def test_a_wrong_key_ends_it_with_one_line_and_nothing_on_the_protocols_stream(variables):
    result = run_command(variables | {"LEDGER_TOKEN": "mistyped"}, "mcp")

    assert "mistyped" not in failed(result, "refused LEDGER_TOKEN: the key is wrong", code=4)


async def test_a_bad_setup_ends_it_with_one_line(run):
    failed(await run("mcp", LEDGER_TOKEN=""), "LEDGER_TOKEN is not set")
    failed(await run("mcp", LEDGER_TOKEN="two words"), "LEDGER_TOKEN is not a key")
    failed(await run("mcp", LEDGER_URL="no address"), "LEDGER_URL must be")
    failed(await run("mcp", "--project", "billing", "--workspace", "."), "cannot go with")
    failed(await run("mcp", "--agent", ""), "--agent")


async def test_started_by_hand_it_ends_at_the_first_ctrl_c(variables):
    with at_terminal(variables, "mcp") as terminal:
        terminal.answer("", '{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        terminal.answer('"result"', "\x03")

        assert terminal.finish() == -signal.SIGINT


def test_without_the_extra_it_says_how_to_install_it(variables):
    hiding_the_sdk = "import sys; sys.modules['mcp'] = None; from app.cli.main import main; main()"

    result = run_command(variables, "mcp", command=[sys.executable, "-c", hiding_the_sdk])

    failed(result, "pip install '.[mcp]'")
