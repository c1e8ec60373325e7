import pytest

from tests.cli.support import output
from tests.support.processes import failed, printed
from tests.support.sso import CLIENT_SECRET, Provider

GROUP = "CN=Leads,DC=example"


@pytest.fixture(scope="module")
def provider():
    with Provider().serving() as provider:
        yield provider


@pytest.fixture
def setting(provider):
    return (
        "sso",
        "set",
        "--issuer",
        provider.issuer,
        "--client-id",
        "ll",
        "--roles-claim",
        "groups",
    )


async def test_sign_on_is_set_checked_changed_and_removed(run, provider, setting):
    assert "is off.\nRedirect URI: http" in output(await run("sso", "show"))

    secret = f"{CLIENT_SECRET}\n".encode()
    shown = output(await run(*setting, "--role", f"{GROUP}=reviewer", stdin=secret))
    assert f"  {GROUP} = reviewer\n" in shown
    assert CLIENT_SECRET not in shown
    assert "The provider answers" in output(await run("sso", "check"))
    provider.metadata = {"issuer": "https://other.example"}
    assert "calls itself" in (await run("sso", "check")).stderr

    output(await run(*setting, "--role", "staff=viewer", "--scope", "groups", "--keep-secret"))
    stored = printed(await run("sso", "show", "--json"))["provider"]
    assert (stored["roles"], stored["scopes"]) == ({"staff": "viewer"}, ["groups"])

    failed(await run("sso", "remove"), "--yes")
    assert printed(await run("sso", "remove", "--yes", "--json"))["provider"] is None


@pytest.mark.parametrize(
    ("roles", "naming"),
    [
        (["staff"], "VALUE=ROLE"),
        (["staff=owner"], "VALUE=ROLE"),
        (["staff=viewer", "staff=admin"], "already"),
        (["staff=viewer"], "standard input"),
    ],
)
async def test_what_is_wrong_is_named(run, setting, roles, naming):
    result = await run(*setting, *(f"--role={each}" for each in roles))
    assert (result.returncode != 0, naming in result.stderr) == (True, True), result.stderr
