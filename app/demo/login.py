"""A login for the demo's administrator."""

import secrets
from itertools import count

from learning_ledger import AsyncLedger
from learning_ledger.models import LoginAccount


async def create_login(admin: AsyncLedger) -> tuple[str, str]:
    """A username that works, and its new password."""
    password = secrets.token_urlsafe(12)
    own = (await admin.identity.read()).credential
    by_username = {account.username: account async for account in admin.login.list_accounts()}
    subject_id = own.spec.subject_id
    for number in count(1):
        username = subject_id if number == 1 else f"{subject_id}-{number}"
        account = by_username.get(username)
        if account is None:
            await admin.login.create_account(
                username=username, password=password, credential_id=own.id
            )
            break
        # An account from an earlier start serves again, unless a visitor put it out of use.
        if await _still_administers(admin, account, subject_id):
            await admin.login.change_password(
                account.id, expected_revision=account.revision, password=password
            )
            break
    return username, password


async def _still_administers(admin: AsyncLedger, account: LoginAccount, subject_id: str) -> bool:
    spec = (await admin.credentials.read(account.credential_id)).credential.spec
    return (
        account.status == "enabled"
        and spec.subject_id == subject_id
        and "credential_admin" in spec.capabilities
    )
