import subprocess
import sys

from tests.support.browser import NO_BROWSER
from tests.support.processes import ROOT, environment


def test_without_a_browser_the_suite_says_so():
    # Naming a database spares this run a server of its own. The skipped test never connects.
    variables = {"LEDGER_TEST_BROWSER": "absent", "LEDGER_TEST_DATABASE_URL": "unused", "CI": ""}
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "tests/console/test_views.py"],
        cwd=ROOT,
        env=environment(variables),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout
    assert f"The console was not tested. {NO_BROWSER}." in result.stdout
