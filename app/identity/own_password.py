"""Changing the password of the account that is logged in."""

from app.core.errors import Forbidden, InvalidLogin, Unauthorized
from app.identity import accounts, credentials, lockouts, logins
from app.identity.login_schemas import LoginAccount, LoginOwnPasswordRequest, LoginSession
from app.identity.passwords import Passwords
from app.identity.sources import Source
from app.identity.tables import ACCOUNTS, AccountRow
from app.identity.throttle import Throttle
from app.identity.tokens import new_token
from app.web.caller import Caller
from app.web.service import Service

# An account's sessions share their guesses, wherever a stolen token is used from.
_SESSIONS = Source("own sessions", known=True)


async def change(
    service: Service, caller: Caller, request: LoginOwnPasswordRequest
) -> LoginSession:
    if caller.actor.account_id is None:
        raise Forbidden("a key has no password; log in, and send the session's token")
    async with caller.company.read() as reader:
        row, _ = await accounts.load(reader, caller.actor.account_id)
    if not row.password_hash:
        raise Forbidden("this account has no password here; change it at your identity provider")
    passwords = service.component(Passwords)
    try:
        with service.component(Throttle).attempt(_SESSIONS, caller.company.id, row.username):
            matched = await passwords.matches(row.password_hash, request.current_password)
            # Either way, or the time would tell a guesser who is locked out that they were right.
            new_hash = await passwords.hash(request.new_password)
            return await _settle(caller, row, new_hash, service.store.secret.login_key, matched)
    except InvalidLogin as refusal:
        # A 401 would tell the client that its session is over.
        raise Forbidden(refusal.message) from None


async def _settle(
    caller: Caller, checked: AccountRow, new_hash: str, token_key: bytes, matched: bool
) -> LoginSession:
    async with accounts.changing(caller, checked.id) as write:
        _, credential = await credentials.load(write, caller.actor.credential_id)
        if await write.row(ACCOUNTS, checked.id) != checked or not credential.is_live(write.now):
            raise Unauthorized("the session ended while this request was under way")
        if await lockouts.settle(write, caller.company, checked.id, _SESSIONS, matched=matched):
            stored = await accounts.set_password_within(write, checked, new_hash)
            session = await logins.start(write, checked.id, credential)
            return LoginSession(
                token=new_token(token_key, session.id, session.expires_at),
                expires_at_millis=session.expires_at,
                account=LoginAccount.of(stored, credential, write.now),
            )
    # Only now, so that the wrong guess is committed.
    raise InvalidLogin(
        f"current_password: is wrong, or was wrong {lockouts.MAX_FAILURES} times in a row, "
        f"which stops changes for {lockouts.LOCK_MILLIS // 60_000} minutes"
    )
