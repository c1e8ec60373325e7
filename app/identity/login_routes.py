from typing import Annotated

from fastapi import Query
from starlette.responses import Response

from app.core.digest import encode
from app.core.errors import (
    CompanySuspended,
    Forbidden,
    InvalidLogin,
    LoginBusy,
    LoginRateLimited,
    RevisionConflict,
    StorageInconsistency,
    StorageUnavailable,
    Unauthorized,
    UserForgotten,
)
from app.core.types import Uuid
from app.identity import accounts, logins, own_password
from app.identity.login import log_in
from app.identity.login_schemas import (
    LoginAccountCreateRequest,
    LoginAccountPage,
    LoginAccountPageResponse,
    LoginAccountResponse,
    LoginAccountRevisionRequest,
    LoginOwnPasswordRequest,
    LoginPasswordRequest,
    LoginRequest,
    LoginSessionResponse,
    LogoutResponse,
)
from app.identity.passwords import Passwords
from app.identity.schemas import SubjectQuery
from app.identity.sources import mark_as_known, source_of
from app.identity.throttle import Throttle
from app.web.paging import Pager
from app.web.permissions import ADMINISTRATOR, ANY_CREDENTIAL, PUBLIC
from app.web.routing import Call, Router

router = Router("/api/v1", tag="Login")

_MAX_BODY_BYTES = 8192
_DANA = {"username": "dana", "password": "pale-otter-lamp"}


@router.post(
    "/login",
    PUBLIC,
    refusals=[
        InvalidLogin,
        CompanySuspended,
        LoginRateLimited,
        LoginBusy,
        StorageInconsistency,
        StorageUnavailable,
    ],
    example={"tenant_id": "acme", **_DANA},
    response=LoginSessionResponse,
    max_body_bytes=_MAX_BODY_BYTES,
)
async def login_start_session(call: Call, body: LoginRequest) -> Response:
    """Log in.

    The session acts as the account's credential for 15 minutes, and cannot be renewed. Five wrong
    passwords in a row lock the account for 5 minutes against the address that sent them. A client
    that sends back the cookie of an earlier login is counted apart from others at its address.
    """
    source = source_of(call, body)
    with call.service.component(Throttle).attempt(source, body.tenant_id, body.username):
        session = await log_in(call.service, body, source)
    response = Response(
        encode(LoginSessionResponse(session=session)), media_type="application/json"
    )
    mark_as_known(call, body, response)
    return response


@router.post("/logout", ANY_CREDENTIAL)
async def login_end_session(call: Call) -> LogoutResponse:
    """Log out.

    This ends the session whose token is sent. A key is refused.
    """
    session_id = call.caller.login_session_id
    if session_id is None or not await logins.end(call.caller, session_id):
        raise Unauthorized("the token is not that of an open login session")
    return LogoutResponse()


@router.post(
    "/login/password",
    ANY_CREDENTIAL,
    refusals=[Forbidden, LoginRateLimited, LoginBusy],
    example={"current_password": _DANA["password"], "new_password": "slow-heron-kettle"},
    max_body_bytes=_MAX_BODY_BYTES,
)
async def login_change_own_password(
    call: Call, body: LoginOwnPasswordRequest
) -> LoginSessionResponse:
    """Change your own password.

    It takes the token of a login, and no capability. Every session of the account ends, and the
    answer holds a new one.
    """
    return LoginSessionResponse(session=await own_password.change(call.service, call.caller, body))


@router.post(
    "/login-accounts",
    ADMINISTRATOR,
    status=201,
    refusals=[RevisionConflict, UserForgotten, LoginBusy],
    example={**_DANA, "credential_id": "3f2b8c1e-7a54-4d09-9c6b-5e1d2a7f4b80"},
    max_body_bytes=_MAX_BODY_BYTES,
)
async def login_create_account(call: Call, body: LoginAccountCreateRequest) -> LoginAccountResponse:
    """Create a login account, for a key that exists or with a new one."""
    password_hash = await call.service.component(Passwords).hash(body.password)
    account = await accounts.create(call.caller, body, password_hash)
    return LoginAccountResponse(account=account)


@router.get("/login-accounts", ADMINISTRATOR)
async def login_list_accounts(
    call: Call, query: Annotated[SubjectQuery, Query()]
) -> LoginAccountPageResponse:
    """List login accounts by username, disabled ones included.

    `subject_id` keeps those whose credential has that subject.
    """
    pager = Pager(call, query, "login-accounts", query.subject_id)
    async with call.caller.company.read() as reader:
        found = await accounts.page(
            reader, query.subject_id, after=pager.after, limit=pager.fetch_limit
        )
        shown = await accounts.with_status(reader, found)
    items, cursor = pager.cut(shown, lambda account: account.username)
    return LoginAccountPageResponse(page=LoginAccountPage(items=items, next_cursor=cursor))


@router.get("/login-accounts/{id}", ADMINISTRATOR)
async def login_read_account(call: Call, id: Uuid) -> LoginAccountResponse:
    """Read a login account."""
    async with call.caller.company.read() as reader:
        _, account = await accounts.load(reader, id)
        (shown,) = await accounts.with_status(reader, [account])
    return LoginAccountResponse(account=shown)


@router.post(
    "/login-accounts/{id}/password",
    ADMINISTRATOR,
    refusals=[RevisionConflict, LoginBusy],
    example={"expected_revision": 1, "password": "slow-heron-kettle"},
    max_body_bytes=_MAX_BODY_BYTES,
)
async def login_change_password(
    call: Call, id: Uuid, body: LoginPasswordRequest
) -> LoginAccountResponse:
    """Set an account's password.

    This ends its sessions and lifts its lockouts.
    """
    password_hash = await call.service.component(Passwords).hash(body.password)
    account = await accounts.change_password(call.caller, id, body.expected_revision, password_hash)
    return LoginAccountResponse(account=account)


@router.post(
    "/login-accounts/{id}/disable",
    ADMINISTRATOR,
    refusals=[RevisionConflict],
    example={"expected_revision": 1},
    max_body_bytes=_MAX_BODY_BYTES,
)
async def login_disable_account(
    call: Call, id: Uuid, body: LoginAccountRevisionRequest
) -> LoginAccountResponse:
    """Disable an account for good.

    This ends its sessions. The key that it is bound to goes on working.
    """
    account = await accounts.disable(call.caller, id, body.expected_revision)
    return LoginAccountResponse(account=account)
