"""Redacting a text or a resource: in pieces if it is large, with the receipt in the last."""

from collections.abc import Iterable
from dataclasses import replace

import sqlalchemy as sa

from app.core.errors import RevisionConflict
from app.core.plans import Reach
from app.core.sought import Sought
from app.erasure import receipts
from app.erasure.retained import beyond_a_redaction, beyond_a_text_redaction
from app.erasure.schemas import ErasureReceipt, ErasureRedactRequest, ErasureResponse
from app.memory.aged_history import note_digests
from app.records.blanking import ResourceTarget
from app.records.reading import exists, not_found
from app.store import Company, Retained, Statement, Store, Write
from app.store.erasure.redact import REDACTIONS, announce
from app.store.erasure.rewrite import Pass, Redaction, Target
from app.store.erasure.text import TextTarget
from app.store.erasure.user_rows import zero_counts
from app.web.caller import Caller

_RECORDED_AS = Statement(
    sa.select(REDACTIONS.c.erased_id).where(
        REDACTIONS.of_company, REDACTIONS.c.target == sa.bindparam("target")
    )
)


async def rewrite(store: Store, caller: Caller, asked: ErasureRedactRequest) -> ErasureResponse:
    company, credential_id = caller.company, caller.actor.credential_id
    target = await _target_of(company, asked)
    redaction = Redaction(company, target)
    surveyed = await redaction.survey()
    plan = _reach(company, asked, surveyed.spots).plan
    # The plan tells one text's redaction from another's, and depends only on where the text lies.
    named = [] if asked.text is None else [asked.plan or plan]
    digest = receipts.target_digest(company, *asked.target, *named)
    recorded_as = f"{target.name}:{digest}"
    await _hold_to_plan(company, asked, surveyed.spots, recorded_as)
    unsearched = []
    if asked.text is not None:
        async with company.read(patient=True) as reader:
            unsearched.append(await note_digests(reader, asked.user_id))

    if asked.dry_run:
        async with company.write(credential_id) as write:
            receipt = _draft(store, write, digest, surveyed, unsearched)
        return ErasureResponse(receipt=receipt, plan=plan)
    async with redaction.carried_out(credential_id, recorded_as) as (write, done):
        erased = done.outcome.counts.total()
        receipt = _draft(store, write, digest, done, unsearched).replace(
            dry_run=False,
            ledger_row_id=await announce(write, target.name, erased),
            forgotten_at_millis=write.now,
        )
        first = await receipts.earlier(write, receipt) if asked.plan and not erased else None
        scope = asked.resource.scope if asked.resource else None
        project_id = scope.project_id if scope else asked.project_id
        receipt = first or await receipts.keep(write, company, receipt, project_id)
    return ErasureResponse(receipt=receipt, plan=None)


async def _target_of(company: Company, asked: ErasureRedactRequest) -> Target:
    if asked.resource is None:
        return TextTarget(Sought(str(asked.text)), asked.owners)
    address = asked.resource.address(company.id)
    async with company.read(keyed=True) as reader:
        if not await exists(reader, address):
            raise not_found(address.kind, "resource")
    return ResourceTarget(company.schema, address)


def _reach(company: Company, asked: ErasureRedactRequest, spots: Iterable[str]) -> Reach:
    reach = Reach(company.derive_key("plans"), "redaction", *asked.target)
    for spot in set(spots):
        reach.add(spot)
    return reach


async def _hold_to_plan(
    company: Company, asked: ErasureRedactRequest, spots: list[str], recorded_as: str
) -> None:
    try:
        _reach(company, asked, spots).require_within(asked.plan)
    except RevisionConflict:
        # A long plan holds only a sum, to which the pieces of an interrupted call belong.
        async with company.read(patient=True) as reader:
            entries = await reader.fetch(_RECORDED_AS, target=recorded_as)
        earlier = (entry.partition(":")[2] for (entry,) in entries)
        _reach(company, asked, [*spots, *earlier]).require_within(asked.plan)


def _draft(
    store: Store, write: Write, digest: str, result: Pass, unsearched: Iterable[Retained]
) -> ErasureReceipt:
    retained = [*result.outcome.retained, *unsearched]
    if isinstance(target := result.target, TextTarget):
        retained = [_without(target.sought, each) for each in retained]
        retained += beyond_a_text_redaction(store, target.in_identifiers)
    else:
        retained += beyond_a_redaction(store)
    deleted = {**zero_counts(store.schema), **result.outcome.counts}
    return receipts.draft(write, "redaction", digest, deleted, retained)


def _without(sought: Sought, entry: Retained) -> Retained:
    return replace(entry, ids=list(map(sought.masked, entry.ids)))
