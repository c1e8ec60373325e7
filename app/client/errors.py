"""Why a request to a running service failed, in one line that says what to do."""

from app.core.errors import LedgerError


class Unreachable(LedgerError):
    """No service answered, or what answered is not one."""


class Refused(LedgerError):
    """The service answered with one of its errors."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class Missing(Refused):
    """What was asked for is in none of the service's listings."""

    def __init__(self, message: str) -> None:
        super().__init__(404, "record_not_found", message)
