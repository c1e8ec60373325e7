"""How the command and the MCP server use the client: from LEDGER_URL and LEDGER_TOKEN."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from learning_ledger.errors import (
    CutShort,
    LedgerError,
    NearMatch,
    NotConnected,
    SetupError,
    Unauthorized,
    UnexpectedAnswer,
)

if TYPE_CHECKING:
    from learning_ledger import AsyncLedger, Ledger

Client = TypeVar("Client", "Ledger", "AsyncLedger")


def from_environment(kind: type[Client], retries: int = 0) -> Client:
    """By default a script is told to try again by the exit code, and a model by the message."""
    if not os.environ.get("LEDGER_TOKEN", "").strip():
        raise SetupError(
            "LEDGER_TOKEN is not set; set it to a key from `learning-ledger key issue` or "
            "`learning-ledger company create`"
        )
    return kind(retries=retries)


@contextmanager
def advising(url: str) -> Iterator[None]:
    """Rewords the client's errors for someone who has variables and options, and no arguments."""
    try:
        yield
    except LedgerError as failure:
        failure.message = _advice(failure, url)
        raise


def _advice(failure: LedgerError, url: str) -> str:
    match failure:
        case Unauthorized():
            return f"{url} refused LEDGER_TOKEN: the key is wrong, expired or revoked"
        case NearMatch(details={"near_matches": matches}):
            named = " or ".join(
                f'the {match["field"].removesuffix("_id")} "{match["name"]}"' for match in matches
            )
            return f"nothing was done: did you mean {named}? If not, add --exact"
        case NotConnected():
            return f"{failure}; start it with `learning-ledger serve`, or set LEDGER_URL"
        case UnexpectedAnswer():
            return f"{failure}; check LEDGER_URL, and that the service is running"
        case CutShort():
            return f"{failure}; run it again"
    return failure.message
