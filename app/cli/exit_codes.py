"""What a script can tell from the way the command ended. The numbers are public."""

from enum import IntEnum

from learning_ledger.errors import NotAllowed, NotFound, TryAgain, Unreachable


class ExitCode(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_USAGE = 2
    TRY_AGAIN = 3
    NOT_ALLOWED = 4
    NOT_FOUND = 5


def exit_code_of(failure: Exception) -> ExitCode:
    match failure:
        case Unreachable() | TryAgain():
            return ExitCode.TRY_AGAIN
        case NotAllowed():
            return ExitCode.NOT_ALLOWED
        case NotFound():
            return ExitCode.NOT_FOUND
    return ExitCode.FAILED
