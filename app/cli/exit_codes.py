"""What a script can tell from the way the command ended. The numbers are public."""

from enum import IntEnum

from app.client.errors import Refused, Unreachable
from app.core.errors import LedgerError


class ExitCode(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_USAGE = 2
    TRY_AGAIN = 3
    NOT_ALLOWED = 4
    NOT_FOUND = 5


_OF_STATUS = {
    401: ExitCode.NOT_ALLOWED,
    403: ExitCode.NOT_ALLOWED,
    404: ExitCode.NOT_FOUND,
    429: ExitCode.TRY_AGAIN,
    503: ExitCode.TRY_AGAIN,
}


def exit_code_of(failure: LedgerError) -> ExitCode:
    match failure:
        # A stream that fails on the way has already had its 200.
        case Unreachable() | Refused(code="storage_unavailable"):
            return ExitCode.TRY_AGAIN
        case Refused():
            return _OF_STATUS.get(failure.status, ExitCode.FAILED)
    return ExitCode.FAILED
