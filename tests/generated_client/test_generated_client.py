"""A client that openapi-python-client makes from the document works as it comes."""

import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from tests.support.api import Client
from tests.support.contract import document
from tests.support.deployment import Deployment
from tests.support.postgres import need
from tests.support.processes import ROOT

PROGRAMS = ROOT / ".venv/generator/bin"


def run(program, *arguments, directory):
    variables = {"PATH": f"{PROGRAMS}{os.pathsep}{os.defpath}", "PYTHONPATH": str(directory)}
    done = subprocess.run(
        [PROGRAMS / program, *arguments],
        cwd=directory,
        env=variables,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    need((PROGRAMS / "openapi-python-client").exists(), "The generator (scripts/setup dev)")
    directory = tmp_path_factory.mktemp("generated")
    (directory / "openapi.json").write_text(json.dumps(document()))
    options = "--path openapi.json --meta none --output-path ledger_client --fail-on-warning"
    arguments = [*options.split(), "--config", ROOT / "openapi/openapi-python-client.yml"]
    run("openapi-python-client", "generate", *arguments, directory=directory)
    return directory


async def test_it_lists_and_reads_all_eight_kinds(generated, serve, tmp_path):
    server = await serve(Deployment.of(tmp_path).configured(database_url="memory://"), "--demo")
    admin = Client(server.http, re.search(r"LEDGER_TOKEN=(\S+)", server.output)[1])

    program = Path(__file__).with_name("walk.py")
    output = run("python", program, server.url, admin.secret, directory=generated)

    read = Counter()
    for parsed in map(json.loads, output.splitlines()):
        resource = parsed["answer"]["resource"]
        read[resource["kind"]] += 1
        assert parsed["answer"] == await admin.ok("/company/learning/read", resource=resource)
        kind = resource["kind"].title().replace("_", "")
        assert parsed["class"] == f"CompanyLearning{kind}Details"
    stored = Counter()
    for each in (await admin.ok("/company/learning/summary"))["counts"]:
        stored[each["kind"]] += each["count"]
    assert read == stored
    assert len(read) == 8


def test_it_has_every_operation_and_a_class_named_after_every_schema(generated):
    modules = {path.stem for path in generated.glob("ledger_client/api/*/*.py")} - {"__init__"}
    paths = document()["paths"].values()
    assert modules == {each["operationId"] for methods in paths for each in methods.values()}
    exported = (generated / "ledger_client/models/__init__.py").read_text()
    assert [
        name for name in document()["components"]["schemas"] if f'"{name}"' not in exported
    ] == []
