import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator
from pydantic.json_schema import JsonSchemaValue

from app.core.bounds import invalid
from app.core.capabilities import Role
from app.core.marks import Ref
from app.core.scope import ActingAccount
from app.core.types import U64, Millis, Model, Name, Rule, Uuid
from app.identity.schemas import Credential, CredentialSpec
from app.web.paging import Paged
from app.web.schemas import ApiRequest, ApiResponse

LoginAccountAction = Literal[
    "login_account_created", "login_password_changed", "login_account_disabled"
]
LoginAccountStatus = Literal["enabled", "disabled", "key_revoked", "key_expired"]

_MAX_PASSWORD_BYTES = 1024
_FORGOTTEN_USERNAME = re.compile(r"[0-9a-f]{64}:[0-9a-f-]{36}")


def forgotten_username(tombstone: str, account_id: str) -> str:
    return f"{tombstone}:{account_id}"


@dataclass(frozen=True)
class _Password(Rule):
    min_bytes: int

    def check(self, value: str) -> None:
        if not self.min_bytes <= len(value.encode()) <= _MAX_PASSWORD_BYTES:
            raise invalid(f"must be {self._size}")

    def keywords(self) -> JsonSchemaValue:
        return {
            "format": "password",
            # JSON Schema counts characters, and one of them may be four bytes.
            "minLength": self.min_bytes // 4,
            "maxLength": _MAX_PASSWORD_BYTES,
            "description": f"Must be {self._size}.",
        }

    @property
    def _size(self) -> str:
        return f"between {self.min_bytes} and {_MAX_PASSWORD_BYTES} UTF-8 bytes"


NewPassword = Annotated[str, _Password(8), Field(repr=False)]


class LoginAccountAuthority(Model):
    kind: Literal["tenant"] = "tenant"
    tenant_id: Name


class LoginAccountEvent(Model):
    revision: U64
    action: LoginAccountAction
    actor_id: Uuid
    actor_account: ActingAccount = None
    at_millis: Millis


class LoginAccountSso(Model):
    issuer: Ref
    roles: list[Role]
    """As decided at the last sign-in."""


class StoredAccount(Model):
    id: Uuid
    username: Name
    authority: LoginAccountAuthority
    credential_id: Uuid
    """The credential that the account's sessions act as."""
    revision: U64
    disabled_at_millis: Millis | None
    history: list[LoginAccountEvent]
    sso: Annotated[LoginAccountSso | None, Field(exclude_if=lambda sso: sso is None)] = None
    """Only for a person who comes by single sign-on, and so has no password."""


class LoginAccount(StoredAccount):
    status: LoginAccountStatus
    """Only an account that is `enabled` can log in."""

    @classmethod
    def of(cls, account: StoredAccount, key: Credential, now: int) -> "LoginAccount":
        status: LoginAccountStatus = "enabled"
        if account.disabled_at_millis is not None:
            status = "disabled"
        elif account.sso is None and not key.is_live(now):  # A sign-on issues another key.
            status = "key_expired" if key.revoked_at_millis is None else "key_revoked"
        return cls.model_construct(**dict(account), status=status)


class LoginSession(Model):
    token: str
    """Send it as the bearer token, in place of a key."""
    token_type: Literal["Bearer"] = "Bearer"
    expires_at_millis: Millis
    account: LoginAccount


class LoginAccountCreateRequest(ApiRequest):
    username: Name
    password: NewPassword
    credential_id: Uuid | None = None
    """The key that the account acts as. Send this or `spec`."""
    spec: CredentialSpec | None = None
    """A key to issue with the account. Its secret is never shown."""

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if (self.credential_id is None) == (self.spec is None):
            raise invalid("must say what the account may do, with one of credential_id and spec")
        return self

    @field_validator("username")
    @classmethod
    def _not_reserved(cls, username: str) -> str:
        # Usernames are unique, so whoever took such a one could stand in the way of a forget.
        if _FORGOTTEN_USERNAME.fullmatch(username):
            raise invalid("has the form that is reserved for the accounts of forgotten users")
        return username


class LoginAccountRevisionRequest(ApiRequest):
    expected_revision: U64


class LoginPasswordRequest(LoginAccountRevisionRequest):
    password: NewPassword


class LoginOwnPasswordRequest(ApiRequest):
    current_password: Annotated[str, _Password(0), Field(repr=False)]
    new_password: NewPassword


class LoginRequest(ApiRequest):
    tenant_id: Name
    username: Name
    password: Annotated[str, _Password(0), Field(repr=False)]


class LoginAccountResponse(ApiResponse):
    account: LoginAccount


class LoginAccountPage(Paged[LoginAccount]):
    pass


class LoginAccountPageResponse(ApiResponse):
    page: LoginAccountPage


class LoginSessionResponse(ApiResponse):
    session: LoginSession


class LogoutResponse(ApiResponse):
    logged_out: Literal[True] = True
