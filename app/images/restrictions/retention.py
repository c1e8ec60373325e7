"""The retention rules, and the runs that erased by them, which a restore makes again."""

from collections.abc import Mapping
from dataclasses import replace

import sqlalchemy as sa

from app.core.types import MIN_I64
from app.images.restrictions.restriction import Restriction, Sections, unchecked
from app.images.schemas import TombstoneEntries
from app.memory.record_types import CHANGE
from app.memory.retention import OLD_HISTORY
from app.memory.tables import CHANGES, ChangeRow
from app.retention import cutoffs, receipts, rules
from app.retention.cutoffs import CUT_OFF, Terms
from app.retention.tables import CUTOFFS, RULES
from app.store import Company, Reader, Statement, Write
from app.store.erasure.ageing import Ageing, Cutoffs, ageings
from app.store.erasure.holds import Holds, standing_holds

PAST_RETENTION = "past_retention"

_IS_PENDING = sa.text("verdict = 'pending'")
_PENDING_BEFORE = Statement(
    sa.select(CHANGES.c.id).where(
        CHANGES.of_company, _IS_PENDING, CHANGES.c.created_at < sa.bindparam("before")
    )
)
_PENDING = replace(OLD_HISTORY, among=[_IS_PENDING])


async def _gather(reader: Reader) -> Sections:
    # Only what is intact, since these entries make a restore erase.
    revisions = {row.id: row async for row in reader.intact(RULES, RULES.all_rows)}
    runs = await _runs(reader)
    before = MIN_I64
    for key, ran_at in runs.items():
        wanted = rules.rules_of(revisions.get(Terms.from_key(key).revision))
        if history := rules.cutoffs_of(wanted, ran_at).get(OLD_HISTORY.rule):
            before = max(before, history.latest)
    pending = unchecked(reader, _PENDING_BEFORE, before=before)
    return {
        "retention_rules": {id: row.encrypted for id, row in revisions.items()},
        "retention_runs": runs,
        "undecided_changes": [str(id) async for (id,) in pending],
    }


async def _runs(reader: Reader) -> dict[str, int]:
    return {row.terms: row.ran_at async for row in reader.intact(CUTOFFS, CUTOFFS.all_rows)}


async def _reapply(write: Write, company: Company, entries: TombstoneEntries) -> dict[str, int]:
    stored = {values[0] async for values in unchecked(write, RULES.all_rows)}
    lacking = sorted(set(entries.retention_rules).difference(stored))
    for id in lacking:
        await rules.restore(write, company, id, entries.retention_rules[id])
    known, erased = await _runs(write), 0
    for key, ran_at in entries.retention_runs.items():
        terms = Terms.from_key(key)
        if _is_lacking(terms, ran_at, known, entries.retention_runs):
            erased += await _run_again(write, terms, ran_at, entries)
        await cutoffs.record(write, terms, ran_at)
    return {"retention_rules": len(lacking), PAST_RETENTION: erased}


def _is_lacking(
    terms: Terms, ran_at: int, known: Mapping[str, int], listed: Mapping[str, int]
) -> bool:
    if terms.finished:
        return known.get(terms.key, MIN_I64) < ran_at
    # The restored data may be from the middle of a run that was never finished.
    is_finished = listed.get(terms._replace(finished=True).key, MIN_I64) >= ran_at
    return not is_finished and known.get(terms.key, MIN_I64) <= ran_at


async def _run_again(write: Write, terms: Terms, ran_at: int, entries: TombstoneEntries) -> int:
    by_type = rules.cutoffs_of(rules.rules_of(await write.row(RULES, terms.revision)), ran_at)
    of_the_time = [
        (id, *target.split(":"))
        for id, target in entries.holds.items()
        if terms.is_bound_by(id, entries.released_holds.get(id))
    ]
    holds = Holds([*of_the_time, *await standing_holds(write)])
    parts = ageings(write.schema, by_type)
    if history := by_type.get(OLD_HISTORY.rule):
        parts.append(_decided_since(history, set(entries.undecided_changes)))
    erased = 0
    for ageing in parts:
        page = None
        while page := await ageing.next_page(write, page):
            if due := (await ageing.judge(write, page, holds)).due:
                await receipts.count(write, (await ageing.erase(write, due, holds)).deleted)
                erased += len(due)
    return erased


def _decided_since(history: Cutoffs, undecided: set[str]) -> Ageing:
    """Old changes that are pending here, but got their verdict after the image was taken."""

    async def was_decided(_: Reader, change: ChangeRow, cutoff: int) -> bool:
        return change.id not in undecided

    return Ageing(CHANGE, replace(_PENDING, is_due=was_decided), history)


RETENTION = Restriction(
    gather=_gather,
    reapply=_reapply,
    changed_by=lambda entry: entry.kind in (rules.RULES_SET, CUT_OFF),
    liftable=("undecided_changes",),
)
