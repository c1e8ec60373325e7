"""Forgets, redactions and their receipts. All are stored again, so none need be carried."""

import sqlalchemy as sa

from app.erasure.receipts import mask_in_kept, portable_receipts, restore_receipts
from app.erasure.redaction import TYPE_OF_TARGET
from app.identity.tables import ACCOUNTS, CREDENTIALS
from app.images.restrictions.restriction import Restriction, Sections, unchecked
from app.images.schemas import TombstoneEntries
from app.records.blanking import blank_resources_again
from app.store import Company, Person, Reader, Statement, Write
from app.store.erasure.forget import FORGET, forget_within, insert_forgotten
from app.store.erasure.redact import REDACTION, record_redaction, redact
from app.store.erasure.redact import REDACTIONS as REDACTED_IDS
from app.store.erasure.text import redact_texts_again
from app.store.ledger.rows import HEADS, Entry
from app.store.tables.own import TOMBSTONES

_SECTION_OF_TARGET = {"change": "redacted_changes", "thread": "redacted_messages"}
# Texts first: their spots count characters in rows that no resource's redaction has blanked.
_REWRITES = {
    "text": ("redacted_texts", redact_texts_again),
    "resource": ("redacted_resources", blank_resources_again),
}
_FORGOTTEN = Statement(sa.select(TOMBSTONES.c.hash).where(TOMBSTONES.of_company))
_REDACTED = Statement(
    sa.select(REDACTED_IDS.c.target, REDACTED_IDS.c.erased_id).where(REDACTED_IDS.of_company)
)
# Everyone from whom a forget could take something, with the project if there is one.
_PEOPLE = [
    Statement(
        sa.select(HEADS.c.user_id, HEADS.c.namespace)
        .where(HEADS.of_company, HEADS.c.user_id.is_not(None))
        .distinct()
    ),
    *(
        Statement(sa.select(table.c.subject_id, sa.null()).where(table.of_company))
        for table in (CREDENTIALS, ACCOUNTS)
    ),
    Statement(sa.select(ACCOUNTS.c.username, sa.null()).where(ACCOUNTS.of_company)),
]


def is_erasure(entry: Entry) -> bool:
    return FORGETS.changed_by(entry) or REDACTIONS.changed_by(entry)


async def _gather_forgets(reader: Reader) -> dict[str, list[str]]:
    return {"forgotten": [str(tombstone) async for (tombstone,) in unchecked(reader, _FORGOTTEN)]}


async def _forget(write: Write, company: Company, entries: TombstoneEntries) -> dict[str, int]:
    """A tombstone names nobody, so that of everyone who is stored is tried against them."""
    forgotten = set(entries.forgotten).difference((await _gather_forgets(write))["forgotten"])
    people: dict[str, Person] = {}
    for statement in _PEOPLE if forgotten else ():
        async for user_id, project_id in unchecked(write, statement):
            for person in (Person(user_id), Person(user_id, project_id or None)):
                if (tombstone := company.person_hash(person)) in forgotten:
                    people[tombstone] = person
    for tombstone in sorted(forgotten):
        if tombstone in people:
            await forget_within(write, people[tombstone], tombstone)
            await mask_in_kept(write, company, people[tombstone].user_id)
        else:
            await insert_forgotten(write, tombstone)
    return {"forgets": len(forgotten)}


async def _gather_redactions(reader: Reader) -> dict[str, list[str]]:
    section_of = _SECTION_OF_TARGET | {target: name for target, (name, _) in _REWRITES.items()}
    sections: dict[str, list[str]] = {section: [] for section in section_of.values()}
    async for target, erased_id in unchecked(reader, _REDACTED):
        section = section_of.get(str(target).partition(":")[0], "redacted_messages")
        sections[section].append(str(erased_id))
    return sections


async def _gather_nothing(_: Reader) -> Sections:
    return {}


async def _rewrite(write: Write, _: Company, entries: TombstoneEntries) -> dict[str, int]:
    known, counts = await _gather_redactions(write), {}
    for target, (section, repeat) in _REWRITES.items():
        if lacking := sorted(set(getattr(entries, section)).difference(known[section])):
            await repeat(write, lacking)
            await record_redaction(write, target, lacking)
        counts[section] = len(lacking)
    return counts


async def _redact(write: Write, _: Company, entries: TombstoneEntries) -> dict[str, int]:
    known, counts = await _gather_redactions(write), {}
    for target, section in _SECTION_OF_TARGET.items():
        if refs := sorted(set(getattr(entries, section)).difference(known[section])):
            await redact(write, target, TYPE_OF_TARGET[target], refs, again=True)
        counts[section] = len(refs)
    return counts


async def _gather_receipts(reader: Reader) -> Sections:
    return {"receipts": await portable_receipts(reader)}


async def _keep(write: Write, company: Company, entries: TombstoneEntries) -> dict[str, int]:
    return {"receipts": await restore_receipts(write, company, entries.receipts)}


FORGETS = Restriction(
    gather=_gather_forgets, reapply=_forget, changed_by=lambda entry: entry.kind == FORGET
)
REDACTIONS = Restriction(
    gather=_gather_redactions, reapply=_redact, changed_by=lambda entry: entry.kind == REDACTION
)
# They share their table, and so their gathering, with the other redactions.
REWRITES = Restriction(gather=_gather_nothing, reapply=_rewrite, changed_by=REDACTIONS.changed_by)
RECEIPTS = Restriction(gather=_gather_receipts, reapply=_keep, changed_by=is_erasure)
