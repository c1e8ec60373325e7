"""What a reader of each page brings along: files, variables, and the names that are theirs."""

import json
import shlex
from dataclasses import dataclass, field

from tests.support import samples
from tests.support.api import PRIVATE

CHECKPOINT = """
learning-ledger checkpoint > demo.checkpoint
post /company/ledger/checkpoint '{"contract_version":1}' > checkpoint.json
VERIFIER_KEY=$(jq -r .checkpoint.verifier_key checkpoint.json)
"""
AS_THE_AGENT = """
ADMIN=$LEDGER_TOKEN
LEDGER_TOKEN=$(learning-ledger key issue --framework --subject host --project billing \\
  --agent clerk --secret-only)
"""
ARTIFACT = {"contract_version": 1, "scope": PRIVATE, "artifact": samples.artifact(id="csv-fix")}
DANAS_ARTIFACT = f"""
DANA=$(learning-ledger key issue --subject dana --capability tool_develop --project billing \\
  --agent clerk --secret-only)
LEDGER_TOKEN=$DANA post /tools/artifacts {shlex.quote(json.dumps(ARTIFACT))}
"""
MEMORIES = {"results": [{"id": "m-1", "memory": "Pays in euros.", "user_id": "dana"}]}
FORGED = "$(learning-ledger change list --agent mailroom --json | jq -rs '.[-1].id')"
UNDO = "$(learning-ledger snapshot list --json | jq -rs '.[0].id')"
# The suite's environment has them all, and the tests of the client install it in an empty one.
NO_INSTALLING = {"pip install": ": pip install"}

SHIPPER = """
from learning_ledger import Ledger
ledger = Ledger()
def ship(items):
    print("shipped", items[0].id)
    exit()
"""
AN_EXPERIENCE = """
import hashlib, json
from learning_ledger import Ledger
ledger = Ledger()
resource = next(iter(ledger.catalog.query(kind="experience"))).resource
record = ledger.catalog.read(resource=resource).details.to_dict()["record"]["receipt"]
"""
A_FILLED_STORE = """
import json
from langgraph.store.memory import InMemoryStore
store = InMemoryStore()
store.put(("users", "dana"), "currency", {"code": "EUR"})
"""
A_GRAPH = """
from langgraph.graph import START, MessagesState, StateGraph
builder = StateGraph(MessagesState).add_node("idle", lambda _: {}).add_edge(START, "idle")
"""
AN_AGENT = """
from agents import Agent, Runner, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message
set_tracing_disabled(True)
agent = Agent(name="Clerk", model=ScriptedModel([[assistant_message("It was paid.")]]))
"""
A_DELIVERY = """
from datetime import UTC, datetime
secret, now = "whsec_c2VjcmV0", datetime.now(UTC)
signature = Webhook(secret).sign("1", now, b'{"id": "genuine"}')
at = str(int(now.timestamp()))
headers = {"webhook-id": "1", "webhook-timestamp": at, "webhook-signature": signature}
print(receive(b'{"id": "genuine"}', headers, secret))
"""


@dataclass(frozen=True)
class Walk:
    """The page's examples run in order, in one shell, against a demo of its own."""

    shows: str
    """Something that the output must hold."""
    before: dict = field(default_factory=dict)
    """Lines to run before the first example that holds this text."""
    replace: dict = field(default_factory=dict)
    routes: dict = field(default_factory=dict)
    """Where a body that holds this text is sent."""
    schemas: dict = field(default_factory=dict)
    """What an answer that holds this text must be."""
    around: tuple = ("", "")
    """The rest of the program that a piece of Python is from."""


WALKS = {
    "README.md": Walk('"secret"'),
    "client/README.md": Walk("active"),
    "docs/activity.md": Walk(
        "shipped",
        replace={"--cursor-file feed.cursor": "--cursor-file feed.cursor > feed.jsonl &"},
        around=(SHIPPER, ""),
    ),
    "docs/api.md": Walk("", schemas={'"error"': "ErrorResponse"}),
    "docs/backup.md": Walk(
        "Sound",
        before={"image dump": CHECKPOINT, "--tombstones": "export LEDGER_DATA_DIR=$PWD/restored"},
        replace={"acme": "demo", "load FILE": "load demo.image --tombstones demo.tombstones"},
    ),
    "docs/catalog.md": Walk(
        '"csv-fix"',
        before={"csv-fix": DANAS_ARTIFACT},
        routes={
            "max_scanned_records": "/company/learning/query",
            "status": "/company/learning/search",
            "resource": "/company/learning/read",
        },
    ),
    "docs/erasure.md": Walk(
        "Sound: the forget",
        before={"CHANGE_ID": f"CHANGE_ID={FORGED}", "VERIFIER_KEY": CHECKPOINT},
        replace={"chat-1": "northwind-invoice", "erin": "omar"},
    ),
    "docs/experiences.md": Walk("agrees", around=(AN_EXPERIENCE, "print('agrees')")),
    "docs/identity.md": Walk(
        '"session"',
        before={"/login": "echo pale-otter-lamp | learning-ledger account create dana --admin"},
        replace={
            '"tenant_id": "acme"': '"tenant_id": "demo"',
            '{"grants": []': '{"contract_version": 1, "spec": {"subject_id": "lee", "grants": []',
            '"private"]}}': '"private"]}, "capabilities": ["memory_read"]}}',
        },
        routes={"scope_policy": "/credentials"},
    ),
    "docs/image-format.md": Walk(
        '{"counts":', before={"zstd": "learning-ledger image dump demo acme.image"}
    ),
    "docs/import.md": Walk(
        '"imported":1,',
        before={"memories.json": f"echo {shlex.quote(json.dumps(MEMORIES))} > memories.json"},
        around=(A_FILLED_STORE, ""),
    ),
    "docs/incidents.md": Walk(
        "contoso-bank",
        before={"mailroom": f"ID={FORGED}"},
        replace={"contain ID": "contain $ID --yes", " ID": " $ID", "SNAPSHOT": f"{UNDO} --yes"},
    ),
    "docs/langgraph.md": Walk(
        "You told me: I want invoices in euros.", replace=NO_INSTALLING, around=(A_GRAPH, "")
    ),
    "docs/learners.md": Walk(
        '"mode":"frozen"', before={"/learners/": AS_THE_AGENT, "/company/": "LEDGER_TOKEN=$ADMIN"}
    ),
    "docs/mcp.md": Walk("mcpServers", replace={"change review": "change list --verdict pending"}),
    "docs/openai-agents.md": Walk(
        "It was paid.",
        before={"LedgerSession": AS_THE_AGENT},
        replace=NO_INSTALLING,
        around=(AN_AGENT, "print(result.final_output)"),
    ),
    "docs/recall.md": Walk(
        '"ranked_by"',
        before={"POST": AS_THE_AGENT, "learning-ledger": "LEDGER_TOKEN=$ADMIN"},
        schemas={"ranked_by": "RecallResponse"},
    ),
    "docs/retention.md": Walk(
        "covers the person erin",
        replace={
            "messages 90": "messages 90 --yes",
            "--project billing": "--project billing --yes",
        },
        routes={"rules": "/company/retention", "target": "/company/holds"},
    ),
    "docs/snapshots.md": Walk(
        '"Before the next prompt"', replace={"curl -s": "curl -s --fail-with-body"}
    ),
    "docs/sso.md": Walk(
        "Redirect", replace={"learning-ledger sso": "echo a-secret | learning-ledger sso"}
    ),
    "docs/verification.md": Walk(
        "Sound: ",
        replace={"acme": "demo"},
        schemas={"progress": "LedgerProgressLine", "report": "LedgerReportLine"},
    ),
    "docs/webhooks.md": Walk("genuine", around=("", A_DELIVERY)),
}
