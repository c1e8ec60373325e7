"""The trunk of the error tree. `errors` adds a class for each of the service's codes."""

from collections.abc import Mapping
from typing import Any


class LedgerError(Exception):
    """Any failure of the client. Its message never holds the token."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class SetupError(LedgerError):
    """The address, the token or the proxy cannot be used. Nothing was sent."""


class Unreachable(LedgerError):
    """No whole answer came from the service. A write may or may not have been stored."""


class NotConnected(Unreachable):
    """No connection came about, so nothing was sent."""


class CutShort(Unreachable):
    """A stream ended early, so the lines that came are not all."""


class UnexpectedAnswer(Unreachable):
    """Something answered, but not as the service does: a proxy, say, or another program."""

    def __init__(self, message: str, *, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Refused(LedgerError):
    """The service answered with one of its errors.

    Attributes:
        code: Stable, for programs to act on.
        status: The HTTP status, which is 200 for an error in the middle of a stream.
        details: The error's other members, such as `near_matches`.
        request_id: The `X-Request-Id` under which the service's log has the request.
    """

    def __init__(
        self,
        message: str,
        *,
        code: str = "",
        status: int = 0,
        details: Mapping[str, Any] | None = None,
        request_id: str | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
        self.details = dict(details or {})
        self.request_id = request_id


class BadRequest(Refused):
    """400 or 413: the request itself is wrong."""


class NotAllowed(Refused):
    """401 or 403: the token or the login does not allow it."""


class NotFound(Refused):
    """404: there is no such record, or no such route."""


class Conflict(Refused):
    """409: what is stored does not allow it."""


class TryAgain(Refused):
    """429 or 503: the same request may succeed later."""


class ServiceFault(Refused):
    """500: the fault is the service's."""


FAMILY_OF_STATUS: Mapping[int, type[Refused]] = {
    400: BadRequest,
    401: NotAllowed,
    403: NotAllowed,
    404: NotFound,
    409: Conflict,
    413: BadRequest,
    429: TryAgain,
    500: ServiceFault,
    503: TryAgain,
}
