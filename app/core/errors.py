"""The error tree. A message names the field or rule that failed, and never holds a secret."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar


class LedgerError(Exception):
    """A failure whose message is fit to show to whoever caused it."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class SetupError(LedgerError):
    """The operator has to change a setting, a file or the database."""


@contextmanager
def explaining(attempt: str) -> Iterator[None]:
    """Turns the system's refusal into one line, as in `explaining("read the image x")`."""
    try:
        yield
    except OSError as failure:
        raise SetupError(f"cannot {attempt}: {failure.strerror or failure}") from None


class ApiError(LedgerError):
    """A refusal over HTTP. Each subclass's docstring is its description in OpenAPI."""

    status: ClassVar[int]
    code: ClassVar[str]


class InvalidRequest(ApiError):
    """The body, a value, the query, a cursor or the path is not valid."""

    status, code = 400, "invalid_request"


class UnsupportedContractVersion(ApiError):
    """`contract_version` is an integer other than 1."""

    status, code = 400, "unsupported_contract_version"


class Unauthorized(ApiError):
    """The token is absent, wrong, expired, rotated or revoked."""

    status, code = 401, "unauthorized"


class InvalidLogin(ApiError):
    """The login was refused."""

    status, code = 401, "invalid_login"


class SsoRefused(ApiError):
    """Single sign-on failed, for a reason that the message gives."""

    status, code = 401, "sso_refused"


class Forbidden(ApiError):
    """The caller lacks a capability or a scope, or may not act on this record."""

    status, code = 403, "forbidden"


class CompanySuspended(ApiError):
    """The service's operator has suspended the company."""

    status, code = 403, "company_suspended"

    def __init__(self) -> None:
        super().__init__("this company is suspended; the operator of the service can resume it")


class RouteNotFound(ApiError):
    """There is no such route."""

    status, code = 404, "not_found"


class RecordNotFound(ApiError):
    """There is no such record in this company or namespace."""

    status, code = 404, "record_not_found"


class MethodNotAllowed(ApiError):
    """The route does not take this method."""

    status, code = 405, "method_not_allowed"


class IdempotencyConflict(ApiError):
    """An id was reused with other content, or the request contradicts what is recorded."""

    status, code = 409, "idempotency_conflict"


class InvalidState(ApiError):
    """The current state does not allow this step."""

    status, code = 409, "invalid_state"


class RevisionConflict(ApiError):
    """The expected revision or version is stale, or the name is taken."""

    status, code = 409, "revision_conflict"


class NearMatch(ApiError):
    """A name is unknown, but differs from a known one only by case, spaces or Unicode form."""

    status, code = 409, "near_match"

    def __init__(self, matches: Sequence[tuple[str, str]]) -> None:
        """Each match is a field of the request, and a known name that may be meant there."""
        named = ", ".join(f'{field} "{name}"' for field, name in matches)
        super().__init__(
            "a name is unknown, but differs only by case, spaces or Unicode form from the known "
            f"{named}; send that, or exact: true to mean the name as it is"
        )
        self.matches = matches


class LearningFrozen(ApiError):
    """A freeze covers this write."""

    status, code = 409, "learning_frozen"


class LegalHold(ApiError):
    """A legal hold covers data that this would erase."""

    status, code = 409, "legal_hold"


class QuotaExceeded(ApiError):
    """The company stores as much as its `max_stored_bytes` allows."""

    status, code = 409, "quota_exceeded"


class UserForgotten(ApiError):
    """The write is about a user who was forgotten."""

    status, code = 410, "user_forgotten"


class BodyTooLarge(ApiError):
    """The body is larger than the route allows."""

    status, code = 413, "invalid_request"


class LoginRateLimited(ApiError):
    """There were too many failed logins in the last minute."""

    status, code = 429, "login_rate_limited"


class RateLimited(ApiError):
    """The key has made its `requests_per_minute`."""

    status, code = 429, "rate_limited"

    def __init__(self, message: str, retry_after_seconds: int) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class StorageInconsistency(ApiError):
    """Stored data fails verification."""

    status, code = 500, "storage_inconsistency"


class InternalError(ApiError):
    """The service met an unexpected fault."""

    status, code = 500, "internal_error"


class RetrievalBusy(ApiError):
    """No retrieval slot came free in time."""

    status, code = 503, "retrieval_busy"


class LoginBusy(ApiError):
    """No password-hashing slot came free in time."""

    status, code = 503, "login_busy"


class SsoUnavailable(ApiError):
    """The company's sign-on provider could not be reached."""

    status, code = 503, "sso_unavailable"


class StorageUnavailable(ApiError):
    """No database connection came in time, or one was lost on the way."""

    status, code = 503, "storage_unavailable"
