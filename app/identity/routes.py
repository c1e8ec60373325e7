from functools import partial
from typing import Annotated

from fastapi import Query

from app.core.errors import RevisionConflict, UserForgotten
from app.core.types import Uuid
from app.identity import credentials, key_listing
from app.identity.schemas import (
    CredentialAuthorityRequest,
    CredentialIssueRequest,
    CredentialPage,
    CredentialPageResponse,
    CredentialQuery,
    CredentialResponse,
    CredentialRevisionRequest,
    CredentialSecretResponse,
)
from app.web.examples import SCOPE
from app.web.paging import Pager
from app.web.permissions import ADMINISTRATOR, ANY_CREDENTIAL
from app.web.routing import Call, Router

router = Router("/api/v1", tag="Credentials")
revision = partial(router.post, permission=ADMINISTRATOR, refusals=[RevisionConflict])


@router.get("/identity", ANY_CREDENTIAL)
async def identity_read(call: Call) -> CredentialResponse:
    """Read the caller's own credential."""
    return await credential_read(call, call.caller.actor.credential_id)


@router.post(
    "/credentials",
    ADMINISTRATOR,
    status=201,
    refusals=[UserForgotten],
    example={"spec": {"subject_id": "dana", "capabilities": ["tool_read"], "grants": [SCOPE]}},
)
async def credential_issue(call: Call, body: CredentialIssueRequest) -> CredentialSecretResponse:
    """Issue a key.

    An administrator may give any capability, grant or lifetime, also those that it lacks.
    """
    return await credentials.issue(call.caller, body.spec)


@router.get("/credentials", ADMINISTRATOR)
async def credential_list(
    call: Call, query: Annotated[CredentialQuery, Query()]
) -> CredentialPageResponse:
    """List credentials, by id or the newest first."""
    pager = Pager(call, query, "credentials", query.subject_id, query.status, query.order)
    async with call.caller.company.read() as reader:
        found = await key_listing.page(reader, query, after=pager.after, limit=pager.fetch_limit)
    items, cursor = pager.cut(found, key_listing.position_of)
    return CredentialPageResponse(page=CredentialPage(items=items, next_cursor=cursor))


@router.get("/credentials/{id}", ADMINISTRATOR)
async def credential_read(call: Call, id: Uuid) -> CredentialResponse:
    """Read a credential."""
    async with call.caller.company.read() as reader:
        _, credential = await credentials.load(reader, id)
    return CredentialResponse(credential=credential)


@revision("/credentials/{id}/rotate", example={"expected_revision": 1})
async def credential_rotate(
    call: Call, id: Uuid, body: CredentialRevisionRequest
) -> CredentialSecretResponse:
    """Replace a key's secret.

    The old secret stops working at once.
    """
    return await credentials.rotate(call.caller, id, body.expected_revision)


@revision("/credentials/{id}/revoke", example={"expected_revision": 1})
async def credential_revoke(
    call: Call, id: Uuid, body: CredentialRevisionRequest
) -> CredentialResponse:
    """Revoke a key for good.

    What it wrote stays, and so do the keys that it issued.
    """
    credential = await credentials.revoke(call.caller, id, body.expected_revision)
    return CredentialResponse(credential=credential)


@revision(
    "/credentials/{id}/scope-authority",
    example={"expected_revision": 1, "authority": {"grants": [SCOPE]}},
)
async def credential_change_authority(
    call: Call, id: Uuid, body: CredentialAuthorityRequest
) -> CredentialResponse:
    """Replace a key's grants or scope policy."""
    credential = await credentials.change_authority(
        call.caller, id, body.expected_revision, body.authority
    )
    return CredentialResponse(credential=credential)
