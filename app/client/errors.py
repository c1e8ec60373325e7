"""Why a request to a running service failed, in one line that says what to do."""

from collections.abc import Mapping, Sequence

from app.core.errors import LedgerError


class Unreachable(LedgerError):
    """No service answered, or what answered is not one."""


class Refused(LedgerError):
    """The service answered with one of its errors."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class Mistyped(Refused):
    """A name is unknown, and nearly one that the service knows."""

    def __init__(self, matches: Sequence[Mapping[str, str]]) -> None:
        named = " or ".join(
            f'the {match["field"].removesuffix("_id")} "{match["name"]}"' for match in matches
        )
        message = f"nothing was done: did you mean {named}? If not, add --exact"
        super().__init__(409, "near_match", message)


class Missing(Refused):
    """What was asked for is in none of the service's listings."""

    def __init__(self, message: str) -> None:
        super().__init__(404, "record_not_found", message)
