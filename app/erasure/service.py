"""Forgetting and redacting: each is held to its plan, and leaves a receipt."""

from collections import Counter
from collections.abc import Iterable

from app.core.plans import Reach
from app.erasure import receipts
from app.erasure.masking import masked
from app.erasure.people import check_person
from app.erasure.redaction import redact_within
from app.erasure.retained import beyond_a_forget, beyond_a_redaction
from app.erasure.rewriting import rewrite
from app.erasure.schemas import (
    ErasureForgetRequest,
    ErasureForgetResponse,
    ErasureReceipt,
    ErasureRedactRequest,
    ErasureResponse,
)
from app.memory.forgetting import OUTSIDE_STORES
from app.store import Company, Forgetting, Store, Write
from app.store.erasure.forget import erasing, forget_within
from app.store.erasure.user_rows import user_heads, zero_counts
from app.web.caller import Caller

# A forget of every project lists what it does to these under what stays.
_ENDED = ("credentials", "accounts", "namesake_accounts")


async def forget_person(
    store: Store, caller: Caller, asked: ErasureForgetRequest
) -> ErasureForgetResponse:
    company, person = caller.company, asked.person
    known = await check_person(company, person, exact=asked.exact)
    reach = Reach(company.derive_key("plans"), "forget", *person)
    async with erasing(company, caller.actor.credential_id, dry_run=asked.dry_run) as write:
        for head in await user_heads(write, person.project_id, person.user_id):
            reach.add("chain", head.chain_key, head.last_hash)
        done = await forget_within(write, person, company.person_hash(person))
        ended = _ended_by(done)
        _hold_to_plan(reach, asked.plan, "ended", ended, done.deleted)

        receipt = receipts.draft(
            write,
            "forget",
            receipts.target_digest(company, "user", person.user_id),
            done.deleted,
            [*done.retained, *beyond_a_forget(store, person.project_id)],
        ).replace(tombstone=done.tombstone)
        if not asked.dry_run:
            receipt = receipt.replace(
                dry_run=False,
                ledger_row_id=done.ledger_row_id,
                forgotten_at_millis=done.forgotten_at,
            )
            first = (
                None if done.deleted.total() or ended else await receipts.earlier(write, receipt)
            )
            receipt = first or await _keep_forget(write, company, receipt, done)
    return ErasureForgetResponse(
        receipt=receipt,
        plan=reach.plan if asked.dry_run else None,
        known=known or _is_named_by_others(done),
        already_forgotten=done.repeated,
    )


async def redact(store: Store, caller: Caller, asked: ErasureRedactRequest) -> ErasureResponse:
    if asked.text or asked.resource:
        return await rewrite(store, caller, asked)
    company = caller.company
    reach = Reach(company.derive_key("plans"), "redaction", *asked.target)
    async with erasing(company, caller.actor.credential_id, dry_run=asked.dry_run) as write:
        done = await redact_within(write, asked)
        _hold_to_plan(reach, asked.plan, "erased", done.ids, done.deleted)

        receipt = receipts.draft(
            write,
            "redaction",
            receipts.target_digest(company, *asked.target),
            {**zero_counts(store.schema), **done.deleted},
            [*done.retained, *beyond_a_redaction(store)],
        )
        if not asked.dry_run:
            receipt = receipt.replace(
                dry_run=False, ledger_row_id=done.ledger_row_id, forgotten_at_millis=write.now
            )
            # A name can be used again, so only a plan marks a call as the repeat of another.
            first = await receipts.earlier(write, receipt) if asked.plan and not done.ids else None
            thread = asked.thread or asked.message
            project_id = thread.project_id if thread else None
            receipt = first or await receipts.keep(write, company, receipt, project_id)
    return ErasureResponse(receipt=receipt, plan=reach.plan if asked.dry_run else None)


async def _keep_forget(
    write: Write, company: Company, receipt: ErasureReceipt, done: Forgetting
) -> ErasureReceipt:
    user_id, project_id = done.person
    await receipts.mask_in_kept(write, company, user_id)
    kept = await receipts.keep(write, company, masked(receipt, [user_id]), project_id)
    # The caller has yet to erase the person in the outside stores, and needs their true ids.
    retained = [
        whole if whole.what == OUTSIDE_STORES else entry
        for whole, entry in zip(receipt.retained, kept.retained, strict=True)
    ]
    return receipts.signed(company, kept.replace(retained=retained))


def _hold_to_plan(
    reach: Reach, plan: str | None, sort: str, ids: Iterable[str], deleted: Counter[str]
) -> None:
    for id in ids:
        reach.add(sort, id)
    # These cover what goes along with the rest: summaries on others' chains, and documents.
    for label, count in (+deleted).items():
        reach.add("count", label, count)
    reach.require_within(plan)


def _ended_by(done: Forgetting) -> list[str]:
    if done.person.project_id is not None:
        return []
    return [id for entry in done.retained if entry.what in _ENDED for id in entry.ids]


def _is_named_by_others(done: Forgetting) -> bool:
    """Of what stays, only project notes are counted within the one project of a forget."""
    everywhere = done.person.project_id is None
    return any(each.count for each in done.retained if everywhere or each.what == "project_notes")
