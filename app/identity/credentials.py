"""Issuing, changing and reading credentials."""

import uuid
from collections.abc import AsyncIterator, Collection, Mapping

from app.core.capabilities import ROLES
from app.core.digest import encode
from app.core.errors import Forbidden, InvalidRequest, RevisionConflict, StorageInconsistency
from app.identity.authority import CredentialAuthority
from app.identity.keys import new_secret, verifier_of
from app.identity.listing import SubjectListing
from app.identity.schemas import (
    Credential,
    CredentialAction,
    CredentialAuthorityChange,
    CredentialEvent,
    CredentialSecretResponse,
    CredentialSpec,
)
from app.identity.tables import CREDENTIALS, CredentialRow
from app.store import COMPANY_CHAIN, Company, OneOf, Person, Reader, Statement, Store, Write
from app.web.caller import Caller

_AT_ONCE = 100
_LISTING = SubjectListing(CREDENTIALS, order_by="id")
_BY_IDS = Statement(CREDENTIALS.select().where(OneOf(CREDENTIALS.c.id, "ids")))


async def create_company(
    store: Store, company_id: str, subject_id: str
) -> CredentialSecretResponse:
    credential_id = str(uuid.uuid4())
    async with store.create_company(company_id, credential_id) as write:
        return await _create(write, credential_id, _administrator(subject_id), "bootstrapped")


async def bootstrap_again(company: Company, subject_id: str) -> CredentialSecretResponse:
    """Another first key, for a company that lost its administrator's."""
    credential_id = str(uuid.uuid4())
    async with company.write(credential_id, COMPANY_CHAIN, about=[Person(subject_id)]) as write:
        return await _create(write, credential_id, _administrator(subject_id), "bootstrapped")


async def issue(caller: Caller, spec: CredentialSpec) -> CredentialSecretResponse:
    async with caller.company.write(
        caller.actor.credential_id, COMPANY_CHAIN, about=[Person(spec.subject_id)]
    ) as write:
        return await issue_within(write, spec)


async def issue_within(write: Write, spec: CredentialSpec) -> CredentialSecretResponse:
    """The write is `about` the key's subject."""
    if spec.expires_at_millis is not None and spec.expires_at_millis <= write.now:
        raise InvalidRequest("spec.expires_at_millis: must be in the future, in milliseconds")
    return await _create(write, str(uuid.uuid4()), spec, "issued")


async def rotate(caller: Caller, credential_id: str, revision: int) -> CredentialSecretResponse:
    secret = new_secret(credential_id)
    async with caller.write(None) as write:
        row, credential = await load(write, credential_id)
        _require_revision(credential, revision)
        _require_unrevoked(credential)
        rotated = await _revise(write, row, credential, "rotated", verifier=verifier_of(secret))
    return CredentialSecretResponse(credential=rotated, secret=secret)


async def revoke(caller: Caller, credential_id: str, revision: int) -> Credential:
    async with caller.write(None) as write:
        _, credential = await load(write, credential_id)
        _require_revision(credential, revision)
        _require_unrevoked(credential)
        return await revoke_within(write, credential_id)


async def revoke_within(write: Write, credential_id: str) -> Credential:
    """Revokes the credential unless it is revoked."""
    row, credential = await load(write, credential_id)
    if credential.revoked_at_millis is not None:
        return credential
    return await _revise(write, row, credential.replace(revoked_at_millis=write.now), "revoked")


async def anonymise(write: Write, credential_id: str, tombstone: str) -> None:
    """Puts a forgotten user's tombstone in place of the subject. This is no new revision."""
    row, credential = await load(write, credential_id)
    credential = credential.replace(spec=credential.spec.replace(subject_id=tombstone))
    edit = CREDENTIALS.replace(row, _row_of(credential, row.verifier))
    await write.append(COMPANY_CHAIN, "credential_anonymised", edit, facts=_facts(credential))


async def change_authority(
    caller: Caller, credential_id: str, revision: int, authority: CredentialAuthority
) -> Credential:
    async with caller.write(None) as write:
        row, credential = await load(write, credential_id)
        _require_unrevoked(credential)
        _require_revision(credential, revision)
        spec = credential.spec
        if reason := spec.objection_to(authority.scope_policy):
            raise InvalidRequest(f"authority: {reason}")
        previous = CredentialAuthority(grants=spec.grants, scope_policy=spec.scope_policy)
        spec = spec.replace(grants=authority.grants, scope_policy=authority.scope_policy)
        return await _revise(
            write,
            row,
            credential.replace(spec=spec),
            "scope_authority_changed",
            change=CredentialAuthorityChange(previous=previous, current=authority),
        )


async def load(reader: Reader, credential_id: str) -> tuple[CredentialRow, Credential]:
    row = await reader.row(CREDENTIALS, credential_id)
    if row is None:
        # One answer for unknown and foreign ids, so that neither can be told from the other.
        raise Forbidden("this company has no credential with that id")
    return row, Credential.from_stored(row.body)


async def by_id(reader: Reader, ids: Collection[str]) -> dict[str, Credential]:
    """Credentials that other rows refer to, and that must therefore be there."""
    rows = await reader.rows(CREDENTIALS, _BY_IDS, ids=list(ids))
    if len(rows) < len(set(ids)):
        raise StorageInconsistency("a key that other rows refer to is missing; run `verify`")
    return {row.id: Credential.from_stored(row.body) for row in rows}


async def every(reader: Reader, subject_id: str | None) -> AsyncIterator[Credential]:
    """The subject's or the whole company's, by id."""
    after = None
    while rows := await _LISTING.rows(reader, subject_id, after, _AT_ONCE):
        for row in rows:
            yield Credential.from_stored(row.body)
        after = rows[-1].id


async def _revise(
    write: Write,
    row: CredentialRow,
    changed: Credential,
    action: CredentialAction,
    *,
    verifier: str | None = None,
    change: CredentialAuthorityChange | None = None,
) -> Credential:
    """Stores a changed credential as its next revision."""
    credential = _with_event(write, changed, action, change)
    new_row = _row_of(credential, verifier or row.verifier)
    edit = CREDENTIALS.replace(row, new_row)
    await write.append(COMPANY_CHAIN, f"credential_{action}", edit, facts=_facts(credential))
    return credential


async def _create(
    write: Write, credential_id: str, spec: CredentialSpec, action: CredentialAction
) -> CredentialSecretResponse:
    blank = Credential(
        id=credential_id,
        tenant_id=write.company_id,
        spec=spec,
        revision=0,
        revoked_at_millis=None,
        history=[],
    )
    credential, secret = _with_event(write, blank, action), new_secret(credential_id)
    edit = CREDENTIALS.insert(_row_of(credential, verifier_of(secret)))
    await write.append(COMPANY_CHAIN, f"credential_{action}", edit, facts=_facts(credential))
    return CredentialSecretResponse(credential=credential, secret=secret)


def _with_event(
    write: Write,
    credential: Credential,
    action: CredentialAction,
    change: CredentialAuthorityChange | None = None,
) -> Credential:
    event = CredentialEvent(
        revision=credential.revision + 1,
        action=action,
        # A local command acts with no credential, and then the key stands for itself.
        actor_id=write.credential_id or credential.id,
        actor_account=write.account_id,
        at_millis=write.now,
        scope_authority_change=change,
    )
    return credential.replace(revision=event.revision, history=[*credential.history, event])


def _row_of(credential: Credential, verifier: str) -> CredentialRow:
    return CredentialRow(credential.id, credential.spec.subject_id, verifier, encode(credential))


def _facts(credential: Credential) -> Mapping[str, str | int]:
    return {"credential": credential.id, "revision": credential.revision}


def _administrator(subject_id: str) -> CredentialSpec:
    return CredentialSpec(subject_id=subject_id, capabilities=list(ROLES["admin"]), grants=[])


def _require_revision(credential: Credential, expected: int) -> None:
    if credential.revision != expected:
        raise RevisionConflict(
            f"expected_revision: the credential is at revision {credential.revision}"
        )


def _require_unrevoked(credential: Credential) -> None:
    if credential.revoked_at_millis is not None:
        raise Forbidden("the credential is revoked, which is final")
