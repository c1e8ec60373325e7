"""A login for the demo's administrator."""

import secrets
from itertools import count
from typing import Any

from app.demo.client import Client
from app.identity.schemas import Credential


async def create_login(admin: Client) -> tuple[str, str]:
    """A username that works, and its new password."""
    password = secrets.token_urlsafe(12)
    own = (await _get(admin, "/identity"))["credential"]
    accounts = await _accounts(admin)
    by_username = {account["username"]: account for account in accounts}
    subject_id = own["spec"]["subject_id"]
    for number in count(1):
        username = subject_id if number == 1 else f"{subject_id}-{number}"
        account = by_username.get(username)
        if account is None:
            await admin.post(
                "/login-accounts", username=username, password=password, credential_id=own["id"]
            )
            break
        # An account from an earlier start serves again, unless a visitor put it out of use.
        if await _still_administers(admin, account, subject_id):
            await admin.post(
                f"/login-accounts/{account['id']}/password",
                expected_revision=account["revision"],
                password=password,
            )
            break
    return username, password


async def _still_administers(admin: Client, account: Any, subject_id: str) -> bool:
    found = await _get(admin, f"/credentials/{account['credential_id']}")
    credential = Credential.model_validate(found["credential"])
    return (
        account["status"] == "enabled"
        and credential.spec.subject_id == subject_id
        and "credential_admin" in credential.spec.capabilities
    )


async def _accounts(admin: Client) -> list[Any]:
    page = (await _get(admin, "/login-accounts"))["page"]
    accounts = list(page["items"])
    while page["next_cursor"]:
        page = (await _get(admin, "/login-accounts", cursor=page["next_cursor"]))["page"]
        accounts += page["items"]
    return accounts


async def _get(admin: Client, path: str, **parameters: str) -> Any:
    response = await admin.http.get(
        f"/api/v1{path}", params=parameters, headers={"Authorization": f"Bearer {admin.secret}"}
    )
    return response.raise_for_status().json()
