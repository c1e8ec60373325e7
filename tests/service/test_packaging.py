"""The wheel, installed outside the checkout."""

import pytest

from tests.support.api import Client, succeeded
from tests.support.installing import Environment, build_wheel
from tests.support.processes import ROOT, printed
from tests.support.samples import context


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The command in a new environment, which has only what the wheel requires."""
    place = tmp_path_factory.mktemp("wheel")
    empty = Environment(place / "venv")
    empty.install(build_wheel(ROOT, place))
    return [empty.python.with_name("learning-ledger")]


async def test_the_installed_command_migrates_and_serves_the_catalog_and_the_console(
    installed, fresh, serve, tmp_path
):
    outside = {"command": installed, "cwd": tmp_path, "env": fresh.variables}
    created = printed(fresh.command("company", "create", "acme", "--subject", "alice", **outside))
    server = await serve(fresh, **outside)
    admin = Client(server.http, created["secret"])
    await (await admin.key("dana")).ok("/learning/contexts", id="c", context=context())

    page = (await admin.ok("/company/learning/query", query={"kind": "context"}))["page"]
    (entry,) = page["entries"]
    read = await admin.ok("/company/learning/read", resource=entry["resource"])
    assert read["details"]["record"]["payload"] == context()
    assert succeeded(await server.http.get("/openapi.json"))["paths"]

    console = ROOT / "app/console"
    files = {
        f"/console/{path.relative_to(console)}": path for path in console.rglob("static/**/*.*")
    }
    assert "/console/static/main.js" in files
    for address, path in (files | {"/console": console / "index.html"}).items():
        assert (await server.http.get(address)).content == path.read_bytes(), address
