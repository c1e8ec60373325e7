"""Stored text stays text, and a terminal gets a table."""

import re
import subprocess

from rich.cells import cell_len

from tests.cli.support import HOSTILE, HOSTILE_SHOWN, at_terminal, is_plain, lines, output
from tests.support import samples
from tests.support.api import SHARED
from tests.support.learners import Learning
from tests.support.processes import COMMAND, environment, printed, run_command

STYLE = re.compile(r"\x1b\[\d+m")


async def register(key, id, **members):
    await key.ok("/tools/artifacts", scope=SHARED, artifact=samples.artifact(id=id, **members))


def screen(variables, *arguments, **options):
    with at_terminal(variables, *arguments, **options) as terminal:
        assert terminal.finish() == 0, terminal.screen
    return terminal.screen


async def test_no_command_passes_an_escape_sequence_on(run, company, dana):
    snapshot = output(await run("snapshot", "take", "--label", HOSTILE)).strip()
    await register(dana, HOSTILE, entrypoint=HOSTILE, source=f"a\n{HOSTILE}")
    erin = Learning(dana, SHARED, "erin")
    await erin.join("call", brain_ids=[HOSTILE])
    change = await erin.pending(subject=HOSTILE, reason=HOSTILE, after={HOSTILE: [HOSTILE]})
    for reason in (HOSTILE, "Again."):
        output(await run("freeze", "set", "--agent", "other", "--reason", reason, "--yes"))

    for arguments in [
        ("list", "tool_artifact"),
        ("search",),
        ("show", "tool_artifact", HOSTILE),
        ("show", "policy", HOSTILE),
        ("change", "list"),
        ("change", "list", "--diff"),
        ("change", "keep", change["id"]),
        ("memory", "lessons"),
        ("freeze", "list"),
        ("freeze", "lift", "--agent", "other"),
        ("snapshot", "list"),
        ("snapshot", "rollback", snapshot, "--dry-run"),
        ("forget", "erin", "--dry-run"),
    ]:
        result = await run(*arguments)
        assert is_plain(result.stdout + result.stderr), arguments
        assert HOSTILE_SHOWN in result.stdout + result.stderr, arguments

    for arguments in [("list", "tool_artifact", "--json"), ("export", "erin")]:
        result = await run(*arguments)
        assert is_plain(result.stdout)
        assert repr(HOSTILE) in repr(lines(result))


async def test_a_usage_error_repeats_no_control_character(run):
    for arguments in [("summary", HOSTILE), (HOSTILE,), ("list", HOSTILE), (f"--{HOSTILE}",)]:
        result = await run(*arguments)
        assert result.returncode == 2
        assert not set(result.stderr) & set("\x1b\x07\x9b\r\x08"), arguments


async def test_a_table_lines_up_and_cuts_titles_but_never_ids(variables, dana):
    long_id = "an-id-" * 12
    for id in ("請求書", "plain", HOSTILE[:6], long_id):
        await register(dana, id, entrypoint="words " * 25)

    heading, *table = screen(variables, "list", "tool_artifact", columns=120).splitlines()

    assert heading.split() == ["ID", "STATUS", "PROJECT", "AGENT", "MISSION", "OWNER", "TITLE"]
    assert len([row for row in table if row.startswith(long_id + "  ")]) == 1
    short = [row for row in table if long_id not in row]
    assert [cell_len(row.partition("registered")[0]) for row in short] == [heading.index("ST")] * 3
    assert [(cell_len(row), row[-1], is_plain(row)) for row in short] == [(120, "…", True)] * 3


async def test_colour_is_for_terminals_that_have_not_declined_it(run, variables, dana):
    await Learning(dana, SHARED, "erin").pending(after=HOSTILE)
    arguments = ("change", "list", "--diff")
    coloured = screen(variables | {"NO_COLOR": ""}, *arguments)
    plain = screen(variables | {"NO_COLOR": "1"}, *arguments)
    assert "\x1b[32m+ " in coloured
    assert STYLE.sub("", coloured) == plain == output(await run(*arguments, NO_COLOR=""))
    assert is_plain(plain)


async def test_an_ascii_locale_loses_nothing(variables, dana):
    await register(dana, "請求書")
    narrow = variables | {"PYTHONIOENCODING": "ascii"}
    assert output(run_command(narrow, "list", "tool_artifact")).startswith(r"\u8acb\u6c42\u66f8")
    assert printed(run_command(narrow, "search", "--json"))["resource"]["id"] == "請求書"


def test_a_reader_that_leaves_early_causes_no_noise(variables):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "key", "list"], env=environment(variables), **pipes) as lister:
        lister.stdout.close()
        assert lister.stderr.read() == b""
