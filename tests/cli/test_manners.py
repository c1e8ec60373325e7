"""Help, completion, exit codes, and how little the command loads."""

import re
import shlex
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.main import get_command

from app.cli.main import cli
from tests.cli.support import HOSTILE, is_plain, output
from tests.promises.commands import every_command
from tests.support.processes import ROOT, failed, run_command


@contextmanager
def answering(status, body):
    """The URL of a stand-in that gives every POST the same answer."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as stand_in:
        threading.Thread(target=stand_in.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{stand_in.server_port}"
        finally:
            stand_in.shutdown()


async def test_every_command_has_a_section_help_and_a_place_in_the_manual(run):
    manual = (ROOT / "docs/command-line.md").read_text()
    for path, command in every_command():
        assert command.help, path
        assert all(parameter.help for parameter in command.params), path
        assert f"`{path}" in manual or not path, path
    page = output(await run("--help"))
    assert all(f"\n  {name} " in page for name in get_command(cli).commands)


async def test_the_shell_can_complete_commands_and_kinds(run):
    async def completions(typed):
        words = {"COMP_WORDS": f"learning-ledger {typed}", "COMP_CWORD": str(len(typed.split()))}
        return output(await run(_LEARNING_LEDGER_COMPLETE="complete_bash", **words)).split()

    assert await completions("fo") == ["forget"]
    assert await completions("list tool") == ["tool_artifact", "tool_development"]
    assert await completions("forget --d") == ["--dry-run"]


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [(["--help"], {"pydantic", "httpx"}), (["key", "list"], {"pydantic_settings"})],
    ids=["help", "client"],
)
def test_the_service_is_not_loaded(variables, arguments, spared):
    result = run_command(variables | {"PYTHONPROFILEIMPORTTIME": "1"}, *arguments)
    assert output(result)
    loaded = set(re.findall(r"\| +(\S+)$", result.stderr, re.MULTILINE))
    assert "typer" in loaded
    assert not loaded & {"fastapi", "sqlalchemy", "app.store", "app.web", *spared}


async def test_the_exit_code_tells_what_went_wrong(run, dana):
    failed(await run("list", "policy", "--project", "billing"), "project_id", code=1)
    failed(await run("summary", LEDGER_TOKEN=""), "LEDGER_TOKEN is not set", code=1)
    for misuse in (["list", "lesson"], ["list", "policy", "--limit", 0], ["key", "revoke", ".."]):
        assert (await run(*misuse)).returncode == 2
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        failed(await run("summary", LEDGER_URL=url), "learning-ledger serve", code=3)
    failed(await run("summary", LEDGER_TOKEN="wrong"), "LEDGER_TOKEN", code=4)
    failed(await run("summary", key=dana), "credential_admin", code=4)
    failed(await run("show", "policy", "absent"), "learning-ledger list policy", code=5)
    failed(await run("change", "keep", "absent"), "", code=5)


async def test_an_argument_that_is_not_unicode_is_one_line_of_error(run):
    for arguments in (["forget"], ["search"], ["key", "list", "--subject"]):
        failed(await run(*arguments, "caf\udce9"), "")
    failed(await run("show", "policy", "caf\udce9"), "caf", code=5)


async def test_a_busy_service_means_try_again_and_its_message_stays_text(run):
    escaped = HOSTILE.encode("unicode_escape").replace(b"\\x", b"\\u00")
    with answering(503, b'{"error":{"code":"retrieval_busy","message":"%s"}}' % escaped) as url:
        assert is_plain(failed(await run("summary", LEDGER_URL=url), "[red]", code=3))


@pytest.mark.parametrize(
    "ending",
    [b"", b'{"table":', b'{"error":{"code":"storage_unavailable","message":"lost"}}\n'],
    ids=["cut", "cut-in-a-line", "error"],
)
async def test_an_export_that_is_not_whole_fails(run, ending):
    with answering(200, b'{"table":"documents","row":{}}\n' + ending) as url:
        result = await run("export", "erin", LEDGER_URL=url)
    assert result.returncode == 3
    assert result.stderr.startswith("error: ")


async def test_the_manuals_first_hour_works(run, demo):
    manual = (ROOT / "docs/command-line.md").read_text()
    examples = re.findall(r"^learning-ledger (.+)$", manual, re.MULTILINE)
    assert len(examples) > 5
    for example in examples:
        assert output(await run(*shlex.split(example, comments=True), key=demo)), example
