"""Keys and stores as a framework's program has them."""

from learning_ledger.langgraph import LedgerStore
from tests.support.api import SHARED

HOSTING = ("memory_read", "memory_write", "learner_host")
DANA, ERIN = ("users", "dana"), ("users", "erin")


async def framework_key(company, *, review=False):
    capabilities = HOSTING if review else (*HOSTING, "memory_review")
    return (await company.key("runner", *capabilities, grants=[SHARED])).secret


def second_label(namespace):
    return namespace[1] if namespace[0] == "users" else None


def store_on(ledger, user_of=second_label, **options):
    return LedgerStore(ledger, project="billing", agent="clerk", user_of=user_of, **options)


def keys(items):
    return [item.key for item in items]
