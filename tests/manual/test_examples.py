"""Every example of the manual runs: here, or in the test that `examples.py` names."""

import asyncio
import json
import re
import shlex
import shutil
from itertools import pairwise

import pytest

from tests.manual.examples import EXAMPLES, NOT_RUN, RUN_ELSEWHERE
from tests.manual.walks import WALKS
from tests.support.contract import validate
from tests.support.deployment import SECRET, Deployment, empty_database, run_sql
from tests.support.postgres import free_port, need
from tests.support.processes import ROOT
from tests.support.shell import shell

POST = """
post() {
  curl -sS --fail-with-body "$LEDGER_URL/api/v1$1" -d "$2" \\
    -H "Authorization: Bearer $LEDGER_TOKEN" -H 'Content-Type: application/json'
}
"""
# So that a piece of a program may `await`.
PYTHON = "python -c " + shlex.quote(
    "import ast, asyncio, sys\n"
    "code = compile(sys.argv[1], 'example', 'exec', ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)\n"
    "if waiting := eval(code, {}): asyncio.run(waiting)"
)


def first_in(text, by_part):
    return next((value for part, value in by_part.items() if part in text), None)


def as_shell(language, text, walk):
    if language == "python":
        return f"{PYTHON} {shlex.quote(text.join(walk.around))}"
    if language == "console":
        return "\n".join(re.findall(r"(?m)^\$ (.*)", text))
    if language == "http":
        request, body = text.split("\n\n", 1)
        return f"post {request.removeprefix('POST /api/v1')} {shlex.quote(body)}"
    if language == "json" and (route := first_in(text, walk.routes)):
        return f"post {route} {shlex.quote(text)}"
    if language == "json":
        for answer in re.split(r"(?m)^(?=\{)", text)[1:]:
            schema = first_in(answer, walk.schemas)
            validate(json.loads(answer), {"$ref": f"#/components/schemas/{schema}"})
        return ""
    assert language == "sh"
    return text


def script_of(page):
    walk, lines = WALKS[page], [POST]
    waiting = dict(walk.before)
    for _, language, text in (each for each in EXAMPLES if each.page == page and each.is_run_here):
        lines += [waiting.pop(part) for part in list(waiting) if part in text]
        for old, new in walk.replace.items():
            text = text.replace(old, new)
        lines.append(as_shell(language, text, walk))
    assert not waiting
    return "\n".join(lines)


def example_with(page, part):
    (text,) = [each.text for each in EXAMPLES if each.page == page and part in each.text]
    return text


async def output_of(script, variables, folder):
    for program in ("bash", "curl", "jq", "openssl", "zstd"):
        need(shutil.which(program), program)
    with shell(script, variables, folder) as process:
        status = await asyncio.to_thread(process.wait, 600)
    output = (folder / "output").read_text()
    assert status == 0, output[-3000:]
    return output


@pytest.fixture
def site(tmp_path):
    return Deployment.of(tmp_path / "data")


def test_no_example_is_left_out_and_no_exception_is_stale():
    assert {each.page for each in EXAMPLES if each.is_run_here} == WALKS.keys()
    for page, tests in RUN_ELSEWHERE.items():
        for part, test in tests.items():
            assert any(each.page == page and part in each.text for each in EXAMPLES), (page, part)
            assert (ROOT / "tests" / test).exists()
    assert [part for part in NOT_RUN if not any(part in each.text for each in EXAMPLES)] == []


@pytest.mark.parametrize("page", WALKS)
async def test_a_pages_examples_run_in_order(page, site, serve, tmp_path, request):
    script, server = script_of(page), await serve(site, "--demo")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    variables = site.variables | {
        "LEDGER_URL": server.url,
        "LEDGER_TOKEN": re.search(r"LEDGER_TOKEN=(\S+)", server.output)[1],
        "PYTHONPATH": f"{ROOT}:{ROOT / 'client/src'}",
    }
    if "POSTGRESQL_URL" not in script:
        output = await output_of(script, variables, tmp_path)
    else:
        async with empty_database(request.getfixturevalue("postgresql_url")) as url:
            output = await output_of(script, variables | {"POSTGRESQL_URL": url}, tmp_path)

    assert WALKS[page].shows in output
    assert '"error":' not in output


async def test_the_readmes_first_command_serves_the_demo(site, tmp_path):
    need((ROOT / ".venv").exists(), "the environment that scripts/setup makes")
    command = example_with("README.md", "scripts/run").partition("#")[0]
    port = free_port()
    script = f"""
        {ROOT}/{command} --port {port} &
        curl -fs --retry 300 --retry-connrefused --retry-delay 1 http://127.0.0.1:{port}/ready
    """
    assert 'The company "demo" is ready' in await output_of(script, site.variables, tmp_path)


async def test_the_role_and_the_workers_of_a_deployment(superuser_url, tmp_path):
    page, name, port = "docs/deployment.md", f"ledger_{free_port()}", free_port()
    for statement in example_with(page, "CREATE DATABASE").splitlines():
        await run_sql(superuser_url, statement.replace("ledger", name).replace("…", SECRET))
    host = superuser_url.partition("@")[2].partition("/")[0]
    serving = example_with(page, "--workers 4").replace("/opt/ledger/bin/", "")
    serving = serving.replace("ledger@db.example/ledger", f"{name}@{host}/{name}")
    script = f"""
        {serving.replace("…", shlex.quote(SECRET)).strip()} --port {port} 2> log &
        curl -fs --retry 300 --retry-connrefused --retry-delay 1 http://127.0.0.1:{port}/ready
        key=$(learning-ledger company create acme --subject alice | jq -r .secret)
        curl -s http://127.0.0.1:{port}/api/v1/learning/contexts/x -H "Authorization: Bearer $key"
        kill $! && wait
    """
    try:
        await output_of(script, {"LEDGER_DATA_DIR": str(tmp_path / "data")}, tmp_path)
    finally:
        await run_sql(superuser_url, f"DROP DATABASE {name} WITH (FORCE)")
        await run_sql(superuser_url, f"DROP ROLE {name}")

    (logged,) = re.findall(r".*record_not_found.*", (tmp_path / "log").read_text())
    assert json.loads(logged).keys() == json.loads(example_with(page, "at_millis")).keys()


async def test_the_entries_for_an_mcp_client_are_those_that_are_printed(site, serve):
    server = await serve(site, "--demo")
    token = re.search(r"LEDGER_TOKEN=(\S+)", server.output)[1]
    client = site.with_variables(LEDGER_URL=server.url, LEDGER_TOKEN=token)
    texts = [each.text for each in EXAMPLES if each.page == "docs/mcp.md"]
    pairs = [pair for pair in pairwise(texts) if "mcpServers" in pair[1]]

    for command, shown in pairs:
        done = await asyncio.to_thread(client.command, *shlex.split(command)[1:])
        entry = re.sub(r'(LEDGER_TOKEN": ?"|Bearer )[^"]+', r"\1…", done.stdout)
        entry = re.sub(r'"[^"]*/(learning-ledger)"', r'"\1"', entry)
        assert json.loads(entry.replace(server.url, "http://127.0.0.1:8000")) == json.loads(shown)
    assert len(pairs) == 2
