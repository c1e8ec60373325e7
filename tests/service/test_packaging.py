"""The wheel, installed outside the checkout."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.api import Client, succeeded
from tests.support.processes import ROOT, printed
from tests.support.samples import context


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The command in a new environment. That borrows this one's libraries, to need no network."""
    place = tmp_path_factory.mktemp("wheel")

    def python(*arguments):
        subprocess.run([sys.executable, "-m", *arguments], check=True, cwd=place)

    # By way of the source archive, so that this is shown to be whole too.
    python("build", "--no-isolation", "--outdir", place, ROOT)
    python("venv", "--without-pip", "venv")
    (wheel,) = place.glob("*.whl")
    python("pip", "--python", "venv", "install", "--no-deps", "--no-index", "--no-compile", wheel)
    libraries = Path(sysconfig.get_path("purelib", vars={"base": place / "venv"}))
    # Python does not follow the .pth files in there, one of which leads to the checkout.
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return [place / "venv/bin/learning-ledger"]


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
