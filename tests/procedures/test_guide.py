import asyncio
import os
import re
import subprocess
import sys

import pytest

from bench import qualification
from tests.support.documented import DOCS

pytestmark = pytest.mark.anyio

GUIDE = (DOCS / "procedure-guide.md").read_text()
RULE = (DOCS / "qualification.md").read_text()


def blocks(language):
    return "".join(re.findall(rf"(?ms)^```{language}\n(.*?)^```$", GUIDE))


async def test_the_guides_script_prints_what_the_guide_shows(deployment, company, serve):
    server = await serve(deployment)
    variables = {"LEDGER_URL": server.url, "LEDGER_TOKEN": company.admin.secret, "no_proxy": "*"}

    ran = await asyncio.to_thread(
        subprocess.run,
        [sys.executable, "-c", blocks("python")],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )

    assert (ran.returncode, ran.stderr) == (0, "")
    assert "sum-lines accepted Active" in ran.stdout
    assert ran.stdout == blocks("text")


@pytest.mark.parametrize("delta", qualification.DELTAS)
def test_chance_activates_no_more_than_confidence_delta_as_the_guide_says(delta):
    rates = [qualification.by_chance(n, delta, qualification.RUNS) for n in qualification.TRIALS]

    assert 0 < max(rates) <= delta
    assert f"| {delta} | {' | '.join(f'{rate:.2%}' for rate in rates)} |" in RULE
