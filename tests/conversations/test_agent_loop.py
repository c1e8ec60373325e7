import re
import subprocess
import sys

import pytest

from tests.support.conversations import Conversation
from tests.support.processes import ROOT, environment


@pytest.mark.sqlite
async def test_the_loop_in_the_docs_runs_as_written(deployment, serve, company):
    page = (ROOT / "docs/agent-loop.md").read_text()
    (program,), (output,) = (
        re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL) for language in ("python", "text")
    )
    capabilities = re.search(r"the capabilities (.*?)\.", page, re.DOTALL)[1]
    engine = await company.key("engine", *re.findall(r"`(\w+)`", capabilities))
    server = await serve(deployment)

    ran = subprocess.run(
        [sys.executable, "-c", program],
        env=environment({"LEDGER_URL": server.url, "LEDGER_TOKEN": engine.secret, "no_proxy": "*"}),
        capture_output=True,
        text=True,
        timeout=120,
    )

    assert (ran.stderr, ran.stdout) == ("", output)
    rows = await Conversation(engine, "invoice-4471").messages()
    assert [row["who"] for row in rows] == ["user", "assistant", "tool", "assistant"] * 2
