"""Runs the steps by which `docs/deployment.md` leads from nothing to a company with sign-on."""

import asyncio
import re
import shutil
import textwrap

from tests.identity.logins import PASSWORD, attempt
from tests.support import sso
from tests.support.api import Client, http_client, refused, succeeded
from tests.support.deployment import Deployment
from tests.support.postgres import free_port, need
from tests.support.processes import ROOT
from tests.support.shell import shell


def steps():
    page = (ROOT / "docs/deployment.md").read_text()
    section = page.partition("## From nothing to a company")[2].partition("\n## ")[0]
    return "".join(map(textwrap.dedent, re.findall(r"```sh\n(.*?) *```", section, re.DOTALL)))


async def test_the_steps_lead_to_a_company_with_sign_on_and_roles(tmp_path):
    for program in ("bash", "curl", "jq", "openssl"):
        need(shutil.which(program), program)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    deployment = Deployment.of(tmp_path / "data").configured(
        operator_token=None, secret_key=None, outbound_allow="127.0.0.1"
    )
    secrets = {"CLIENT_SECRET": sso.CLIENT_SECRET, "AUDITOR_PASSWORD": PASSWORD}

    with sso.Provider().serving() as provider:
        script = steps().replace("8000", str(port)).replace("https://ledger.example.com", url)
        script = script.replace("https://login.example.com", provider.issuer)
        script += 'echo "$AGENT_KEY" > agent-key'
        with shell(script, deployment.variables | secrets, tmp_path) as process:
            assert await asyncio.to_thread(process.wait, 600) == 0, (
                tmp_path / "output"
            ).read_text()
            async with http_client(base_url=url) as http:
                provider.enrol("u-1", email="dana@example.com", groups=["support-leads"])
                signed_on = await sso.finish(
                    http, await sso.answer_for(http, "acme", provider, "u-1")
                )
                logged_in = await attempt(http, "acme", "ines")
                reviewer, auditor = (
                    Client(http, succeeded(each)["session"]["token"])
                    for each in (signed_on, logged_in)
                )
                agent = Client(http, (tmp_path / "agent-key").read_text().strip())

                await reviewer.ok("/company/snapshots")
                refused(await reviewer.get("/credentials"), 403)
                usage = succeeded(await auditor.get("/company/usage"))
                assert usage["max_stored_bytes"] == 20 * 2**30
                refused(await auditor.post("/company/changes/query"), 403)
                spec = succeeded(await agent.get("/identity"))["credential"]["spec"]
                assert spec["requests_per_minute"] == 600
