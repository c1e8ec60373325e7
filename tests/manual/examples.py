"""The manual's examples, and which of them `test_examples.py` leaves to others."""

import re
import textwrap
from typing import NamedTuple

from tests.support.documented import DOCS

PAGES = sorted([*DOCS.parent.glob("*.md"), DOCS.parent / "client/README.md", *DOCS.glob("*.md")])

# By page, the test that runs the examples which hold this text.
RUN_ELSEWHERE = {
    "README.md": {
        "scripts/run --demo": "manual/test_examples.py",
        "InMemoryStore": "console/test_frameworks.py",
        "curl": "service/test_serving.py",
        "--client-config": "cli/test_mcp.py",
        "mcpServers": "cli/test_mcp.py",
    },
    "docs/agent-loop.md": {"": "conversations/test_agent_loop.py"},
    "docs/api.md": {"openapi-python-client": "generated_client/test_generated_client.py"},
    "docs/client.md": {"pip": "client/test_installing.py", "": "client/test_connecting.py"},
    "docs/command-line.md": {"": "cli/test_manners.py"},
    "docs/deployment.md": {
        "ledger_backup": "store/test_row_security.py",
        "pg_dump": "store/test_row_security.py",
        "pip install": "service/test_packaging.py",
        **dict.fromkeys(["OPERATOR_TOKEN", "sso set", "SHIPPER_KEY"], "service/test_rollout.py"),
        **dict.fromkeys(["CREATE DATABASE", "--workers 4"], "manual/test_examples.py"),
        "at_millis": "manual/test_examples.py",
    },
    "docs/experiences.md": {"POST": "experiences/test_manual.py"},
    "docs/image-format.md": {'":': "images/test_format.py"},
    "docs/mcp.md": {"mcpServers": "manual/test_examples.py"},
    "docs/notes.md": {"": "notes/test_writing.py"},
    "docs/procedure-guide.md": {"": "procedures/test_guide.py"},
    "docs/tools.md": {"": "tools/test_manual.py"},
    "docs/values.md": {"": "values/test_manual.py"},
}
# By the text that they hold, with what they would need.
NOT_RUN = {
    "docker compose": "Docker",
    "citus": "a Citus cluster",
    "pg_dist_": "a Citus cluster",
    "db distribute": "a Citus cluster",
    "LEDGER_TEST_": "to start the suite from within itself",
    "scripts/test": "to start the suite from within itself",
    "locomo10.json": "a data set that the reader downloads",
    "'.[semantic]'": "to install into the suite's own environment",
    "memory.get_all": "mem0, and a model's account",
}


class Example(NamedTuple):
    page: str
    language: str
    text: str

    @property
    def runs_elsewhere(self):
        return any(part in self.text for part in RUN_ELSEWHERE.get(self.page, ()))

    @property
    def is_run_here(self):
        is_output = self.language in ("text", "markdown")
        return not (is_output or self.runs_elsewhere or any(part in self.text for part in NOT_RUN))


EXAMPLES = [
    Example(str(page.relative_to(DOCS.parent)), language, textwrap.dedent(text))
    for page in PAGES
    for language, text in re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```$", page.read_text())
]
