"""A text in every content field that is declared: all are found, and one redaction takes all."""

import logging
import re
from typing import Annotated, get_args, get_origin

import pytest

from app import wiring
from app.core.logs import JsonFormatter
from app.core.marks import Content, Holds, Mark
from app.images.verifying import verify_image
from app.records.kind import kinds_of
from app.records.tables import RECORDS
from app.store import Place, RecordType
from app.store.erasure.rewrite import Pass, Target
from app.store.erasure.strings import with_content
from tests.audit.support import checkpoint, report
from tests.erasure import planting, shared_resources
from tests.erasure.support import (
    files_holding,
    find,
    nonzero,
    read_every_resource,
    redact,
    stable_dump,
    tables_holding,
)
from tests.images.support import dump, save_tombstones, text_of
from tests.store import toy
from tests.store.test_declarations import fields_of
from tests.store.test_record_type import ANA, WITH_TOY
from tests.support import snapshots
from tests.support.conversations import Conversation, calls, failure

WORD = "zqsecret"
SECRET = f'{WORD} "%_\\Ünï'
RECORD_TYPES = WITH_TOY.declared(RecordType)


@pytest.fixture
async def running(fresh, monkeypatch):
    monkeypatch.setattr(wiring, "SCHEMA", WITH_TOY)
    async with fresh.running() as running:
        await running.store.administer(toy.BOOKMARKS.sql.create)
        yield running


def content_fields(annotation, path=()):
    """The path of each field that is marked as content, read from the annotations alone."""
    if get_origin(annotation) is Annotated:
        inner, *notes = get_args(annotation)
        held = [each.model for each in notes if isinstance(each, Holds)]
        if Content in notes:
            yield ".".join(path)
        elif not any(isinstance(each, Mark) for each in notes):
            yield from content_fields(held[0] if held else inner, path)
        return
    for argument in get_args(annotation):
        yield from content_fields(argument, path)
    for name, field in fields_of(annotation).items():
        yield from content_fields(field, (*path, name))


def declared_fields():
    """Each as what a find calls its record, and its path there."""
    for each in RECORD_TYPES:
        for path in content_fields(each.table.row_type):
            if each.table is RECORDS:
                yield tuple(path.split(".", 2)[1:])
            else:
                yield from ((label, path.removeprefix("body.")) for label in each.counted_as)


def is_reported(name, path, items):
    def is_of_it(item):
        field = re.sub(r"\[\d+\]", "", item["field"])
        within = path == "body" or f"{field}.".startswith(f"{path}.")
        return within and name in (item["type"], item["ref"].get("kind"))

    return any(item["redactable"] and is_of_it(item) for item in items)


class Planting(Target):
    """Adds the secret to each content string that the routes left without it."""

    name, places, selects = "planting", None, None

    def alter(self, record_type, row):
        return with_content(record_type, row, lambda text: text + SECRET * (WORD not in text))


async def plant(company):
    """A type or field that this leaves without a value needs a line here."""
    lab = await shared_resources.stock(company, lambda kind: f"{kind} {SECRET}")
    procedure = shared_resources.resource("procedure")
    await company.admin.ok("/company/learning/suspend", resource=procedure, reason=SECRET)
    owner = await planting.Owner.arrive(company, lab.judge)
    for each in planting.PLACES:
        if each not in (planting.tools_and_experiences, planting.procedure_with_an_evaluation):
            await each(owner)
    await Conversation(lab.judge, "failing").append(calls("a"), failure("a"), started_by=None)
    await snapshots.take(company, label=SECRET)
    await company.admin.ok("/company/holds", target={"type": "user", "user_id": "x"}, reason=SECRET)
    await toy.save(company.store, ANA, "one", f"Before {SECRET} after")
    places = [
        Place(each.table, each.table.key_of(row))
        for each in RECORD_TYPES
        for row in await company.rows(each.table)
        if each.table is not RECORDS
    ]
    async with company.store.write_alone(None) as write:
        await Pass(Planting()).rewrite(write, places)


async def test_each_is_found_and_one_redaction_leaves_none(running, company, caplog, tmp_path):
    caplog.set_level(logging.DEBUG, "app")
    caplog.handler.setFormatter(JsonFormatter())
    await plant(company)
    kept, resources = await checkpoint(company.admin), await read_every_resource(company)
    assert {kind for kind, _ in resources} == {
        name for name, kind in kinds_of(WITH_TOY).items() if not kind.parents
    }

    items = await find(company, SECRET.upper())
    # A receipt shows its procedure as it was proposed, when nothing had been decided.
    declared = {
        each for each in declared_fields() if not re.search(r"\.record\.decisions", each[1])
    }
    assert ("bookmarks", "remark") in declared
    assert sorted(each for each in declared if not is_reported(*each, items)) == []

    before = await stable_dump(company)
    dry_run = await company.admin.ok("/company/redact", text=SECRET, dry_run=True)
    assert await stable_dump(company) == before
    receipt = await redact(company, text=SECRET, plan=dry_run["plan"])

    assert nonzero(receipt["deleted"]) == nonzero(dry_run["receipt"]["deleted"])
    assert receipt["retained"] == dry_run["receipt"]["retained"]
    assert await find(company, WORD) == []
    assert await tables_holding(running, company, WORD) == set()
    assert files_holding(running.deployment, WORD) == set()
    assert "/company/redact" in caplog.text
    assert WORD not in caplog.text.lower()
    image = await dump(running, company, tmp_path / "image")
    assert WORD.encode() not in text_of(image)
    assert (await verify_image(WITH_TOY, image, tmp_path))[1].problems == []
    assert WORD not in (await save_tombstones(company, tmp_path / "tombstones")).read_text()
    assert (await report(company.admin, kept["note"]))["problems"] == []
    assert (await read_every_resource(company)).keys() == resources.keys()
    (bookmark,) = await company.rows(toy.BOOKMARKS)
    assert bookmark.remark == "Before [redacted] after"
