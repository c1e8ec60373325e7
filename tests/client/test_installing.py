"""The client alone in an empty environment, and beside the service."""

import shutil
import subprocess

import pytest

from app.core.version import VERSION
from tests.support.installing import Environment, build_wheel
from tests.support.postgres import need
from tests.support.processes import ROOT, printed, run_command

PROGRAM = """
import asyncio, json
from importlib import metadata, resources, util
from learning_ledger import AsyncLedger, Ledger, models

async def subject():
    async with AsyncLedger() as ledger:
        return (await ledger.identity.read()).credential.spec.subject_id

with Ledger() as ledger:
    print(json.dumps({
        "subjects": [key.spec.subject_id for key in ledger.credentials.list()],
        "own": asyncio.run(subject()),
        "typed": resources.files("learning_ledger").joinpath("py.typed").is_file(),
        "version": metadata.version("learning-ledger-client"),
        "extras": metadata.metadata("learning-ledger-client").get_all("Provides-Extra"),
        "of the server": list(filter(util.find_spec, ["app", "fastapi", "orjson", "sqlalchemy"])),
    }))
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(ROOT / "client", tmp_path_factory.mktemp("wheel"))


@pytest.fixture
def git_url(tmp_path):
    """A repository that holds the client as it is now, committed or not."""
    need(shutil.which("git"), "git")
    repository = tmp_path / "repository"
    shutil.copytree(ROOT / "client", repository / "client")
    for name in ("pyproject.toml", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in ("init", "add .", "commit --no-gpg-sign --message=Add"):
        subprocess.run([*git, *step.split()], cwd=repository, check=True, capture_output=True)
    return f"git+{repository.as_uri()}#subdirectory=client"


@pytest.fixture
def variables(server, company):
    return {"LEDGER_URL": server.url, "LEDGER_TOKEN": company.admin.secret}


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_it_installs_alone_and_works(source, request, variables, tmp_path):
    empty = Environment(tmp_path / "venv")
    empty.install(request.getfixturevalue(source))
    done = run_command({}, "-c", PROGRAM, command=[empty.python], env=variables, cwd=tmp_path)
    assert printed(done) == {
        "subjects": ["admin"],
        "own": "admin",
        "typed": True,
        "version": VERSION,
        "extras": ["langgraph", "openai-agents"],
        "of the server": [],
    }


def test_the_command_needs_no_installed_client_and_is_not_harmed_by_one(wheel, variables, tmp_path):
    def subjects():
        command = [both.python.with_name("learning-ledger")]
        done = run_command(
            {}, "key", "list", "--json", command=command, env=variables, cwd=tmp_path
        )
        return [printed(done)["spec"]["subject_id"]]

    both = Environment(tmp_path / "venv")
    both.install(build_wheel(ROOT, tmp_path))
    assert subjects() == ["admin"]

    service_files = set(both.libraries.glob("app/**/*.py"))
    both.install(wheel)
    done = run_command({}, "-c", PROGRAM, command=[both.python], env=variables, cwd=tmp_path)
    assert printed(done)["own"] == "admin"
    (both.libraries / "learning_ledger/__init__.py").write_text(
        "raise SystemExit('another release')"
    )
    assert subjects() == ["admin"]

    both.uninstall("learning-ledger-client")
    assert set(both.libraries.glob("app/**/*.py")) == service_files
    assert subjects() == ["admin"]
