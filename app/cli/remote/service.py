"""The service that LEDGER_URL and LEDGER_TOKEN name."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from app.client.environment import advising, from_environment

if TYPE_CHECKING:
    from learning_ledger import Ledger

LARGEST_PAGE = 100


@contextmanager
def connect(retries: int = 0) -> Iterator["Ledger"]:
    from learning_ledger import Ledger

    with from_environment(Ledger, retries) as ledger, advising(ledger.url):
        yield ledger
