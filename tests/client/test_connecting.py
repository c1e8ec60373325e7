"""The address, the token, and a caller's own HTTP client."""

import re
import subprocess
import sys

import httpx
import pytest

from learning_ledger import AsyncLedger, Ledger, errors
from tests.support.processes import ROOT, environment


def test_the_environment_gives_the_defaults(server, company, dana, monkeypatch):
    monkeypatch.setenv("LEDGER_URL", f" {server.url}/\r\n")
    monkeypatch.setenv("LEDGER_TOKEN", f"{company.admin.secret}\n")
    with Ledger() as admin, Ledger(token=dana.secret) as agent:
        assert admin.identity.read().credential.spec.subject_id == "admin"
        assert agent.identity.read().credential.spec.subject_id == "dana"
        assert repr(admin) == f"Ledger('{server.url}')"
        for make in (lambda: Ledger(token=""), lambda: admin.with_token(" ")):
            with pytest.raises(errors.SetupError, match="empty"):
                make()


async def test_public_routes_need_no_token_and_are_sent_none(connect, admin, company, dana, wire):
    login = {"username": "dana", "password": "a long and private phrase"}
    await admin.login.create_account(**login, credential_id=dana.credential["id"])
    await admin.service.ready()
    assert "Authorization" not in wire.requests[-1].headers

    nobody = connect(None)
    with pytest.raises(errors.SetupError, match="LEDGER_TOKEN"):
        await nobody.identity.read()
    session = (await nobody.login.start_session(tenant_id=company.id, **login)).session
    assert session.token not in repr(session)
    read = await nobody.with_token(session.token).identity.read()
    assert read.credential.id == dana.credential["id"]


@pytest.mark.parametrize("kind", [Ledger, AsyncLedger])
@pytest.mark.parametrize(
    ("url", "token"),
    [
        ("llk1_hidden", "http://ledger.test"),
        ("ledger.test:8000", "llk1_hidden"),
        ("http://dana:hidden@ledger.test", "llk1_hidden"),
        ("http://ledger.test/?key=hidden", "llk1_hidden"),
        ("http://ledger.test:99999", "llk1_hidden"),
        ("", "llk1_hidden"),
        ("http://ledger.test", "Bearer llk1_hidden"),
        ("http://ledger.test", "llk1_hidden\r\nX-Other: 1"),
        ("http://ledger.test", "llk1_hidden…"),
    ],
)
def test_a_bad_address_or_token_is_refused_and_not_repeated(kind, url, token):
    with pytest.raises(errors.SetupError, match=r"^(url|token) ") as caught:
        kind(url, token)
    assert "hidden" not in str(caught.value)


def test_a_bad_proxy_is_named_unless_the_service_is_on_this_machine(server, monkeypatch):
    monkeypatch.setenv("all_proxy", "gopher://dana:hidden@proxy.test")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.delenv("no_proxy", raising=False)
    with pytest.raises(errors.SetupError, match="ALL_PROXY") as caught:
        Ledger("http://ledger.test")
    assert "hidden" not in str(caught.value)
    with Ledger(server.url) as ledger:
        assert ledger.service.ready().status == "ready"


@pytest.mark.parametrize("prefix", ["/team/ledger", "/team/ledger/"])
async def test_a_path_prefix_is_kept(connect, server, dana, wire, prefix):
    def as_a_proxy(pass_on):
        request = wire.requests[-1]
        assert request.url.path.startswith(("/team/ledger/api/v1/", "/team/ledger/health"))
        request.url = request.url.copy_with(path=request.url.path.removeprefix("/team/ledger"))
        return pass_on()

    wire.faults += [as_a_proxy] * 2
    ledger = connect(dana.secret, server.url + prefix)
    assert (await ledger.identity.read()).credential.id == dana.credential["id"]
    assert (await ledger.service.health()).status == "healthy"


async def test_a_callers_client_keeps_its_settings_but_not_its_login(connect, server, dana, wire):
    own = {"base_url": server.url, "headers": {"X-Team": "billing"}, "timeout": 77}
    await connect(dana.secret, None, http=own | {"auth": ("other", "login")}).identity.read()
    await connect(dana.secret, None, http=own, timeout=88).identity.read()
    assert [request.extensions["timeout"]["read"] for request in wire.requests] == [77, 88]
    assert wire.requests[0].headers["X-Team"] == "billing"


async def test_only_the_clients_own_connections_are_closed(server, dana):
    async with httpx.AsyncClient() as http:
        async with AsyncLedger(server.url, dana.secret, http_client=http) as ledger:
            await ledger.identity.read()
        assert not http.is_closed
        assert "Authorization" not in http.headers
        with pytest.raises(errors.SetupError, match=r"httpx\.Client"):
            Ledger(server.url, http_client=http)
    with Ledger(server.url) as ledger:
        ledger.with_token(dana.secret).close()
        ledger.service.health()
    with pytest.raises(RuntimeError, match="closed"):
        ledger.service.health()


def test_importing_loads_only_what_is_used():
    def loaded(program):
        program += "; import sys; print(*sys.modules)"
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
        return set(done.stdout.decode().split())

    assert not loaded("import learning_ledger.errors") & {"httpx", "pydantic", "asyncio"}
    with_notes = loaded("import learning_ledger as l; l.Ledger('http://ledger.test').notes")
    assert {"learning_ledger._models.notes"} == with_notes & {
        f"learning_ledger._models.{area}" for area in ("notes", "catalog", "tools")
    }


def test_the_manuals_examples_run_and_pass_a_type_check(server, company, tmp_path):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/client.md").read_text(), re.DOTALL)
    (tmp_path / "manual.py").write_text("\n".join(examples))
    variables = {"LEDGER_URL": server.url, "LEDGER_TOKEN": company.admin.secret}
    run = {"cwd": tmp_path, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "manual.py"], env=environment(variables), **run)
    assert (done.returncode, done.stderr) == (0, "")
    assert "The books close" in done.stdout
    assert "Learning is paused" in done.stdout

    (tmp_path / "mistaken.py").write_text(
        "from learning_ledger import Ledger\n"
        "Ledger().catalog.query(kind='procedures')\n"
        "Ledger().learners.read_state(scope={'project_id': 'billing'})\n"
        "next(iter(Ledger().catalog.search())).titel\n"
    )
    options = ["--strict", "--python-version", "3.10", "--cache-dir", ROOT / ".mypy_cache/client"]
    checked = subprocess.run([sys.executable, "-m", "mypy", *options, "."], **run)
    faulted = set(re.findall(r"^(\S+): error", checked.stdout, re.MULTILINE))
    assert faulted == {f"mistaken.py:{line}" for line in (2, 3, 4)}, checked.stdout
