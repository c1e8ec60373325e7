"""Nothing breaks the readers of images and tombstone files, or reads as what was not signed."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.images import tombstones
from app.images.container import BadImage
from app.images.reading import open_image
from app.wiring import SCHEMA
from tests.erasure.support import forget, learn, redact
from tests.images.support import dump, mutate, save_tombstones, text_of, write_lines
from tests.support.fuzzing import edits, fuzzed

pytestmark = pytest.mark.sqlite

BYTES = st.binary(max_size=8)
# Edits in JSON's own alphabet get past its decoder.
TOKENS = st.sampled_from(
    [b"", b"\n", b",", b'"', b"[", b"{}", b"null,", b"-", b"9" * 20, b"e99", b".5", rb"\ud800"]
)


@pytest.fixture(scope="module")
async def company(running):
    async with running.company() as company:
        dana = await company.key("dana")
        await redact(company, change_id=(await learn(dana, "ana", "taste", "Tea."))["id"])
        await forget(company, "dana")
        yield company


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "damaged"


@pytest.fixture(scope="module")
async def image(running, company, path):
    return await dump(running, company, path.with_name("image"))


@pytest.fixture(scope="module")
async def tombstone_file(company, path):
    return await save_tombstones(company, path.with_name("tombstones"))


def batches_in(path, company):
    with open_image(path) as image:
        image.require_signature(company.store)
        return list(image.batches(SCHEMA, None))


@fuzzed(300)
@given(edit=edits(BYTES, reach=120) | edits(BYTES, reach=10**5), from_end=st.booleans())
def test_no_other_bytes_read_as_the_image(company, image, path, edit, from_end):
    valid = image.read_bytes()
    edit = edit._replace(start=-1 - edit.start) if from_end else edit
    for damaged in {edit(valid), valid[: edit.start % len(valid)]} - {valid}:
        path.write_bytes(damaged)
        with pytest.raises(BadImage):
            batches_in(path, company)


@fuzzed(400)
@given(line=st.integers(0, 99), edit=edits(TOKENS | BYTES, reach=3000))
def test_any_signed_lines_are_refused_or_give_whole_rows(company, image, path, line, edit):
    lines = text_of(image).splitlines()
    lines[line % len(lines)] = edit(lines[line % len(lines)])
    with suppress(BadImage):
        for table, columns in batches_in(write_lines(path, lines, company), company):
            for row in zip(*columns, strict=True):
                for name, value in zip(table.columns, row, strict=True):
                    column = table.c[name]
                    assert type(value) is column.type.python_type or (
                        value is None and column.nullable
                    )


def refused_or_the_same(company, tombstone_file, path, damaged):
    valid = tombstones.read_file(company.store, tombstone_file)
    path.write_bytes(damaged)
    with suppress(tombstones.BadTombstones):
        assert tombstones.read_file(company.store, path) == valid


@fuzzed(400)
@given(edit=edits(TOKENS | BYTES, reach=1200), encoding=st.sampled_from(["utf-8", "utf-8-sig"]))
def test_no_edit_of_a_tombstone_file_gives_other_entries(
    company, tombstone_file, path, edit, encoding
):
    damaged = edit(tombstone_file.read_text().encode(encoding))
    refused_or_the_same(company, tombstone_file, path, damaged)


@fuzzed(200)
@given(chance=st.randoms(use_true_random=True))
def test_no_value_in_a_tombstone_file_gives_other_entries(company, tombstone_file, path, chance):
    damaged = json.dumps(mutate(chance, json.loads(tombstone_file.read_text())))
    refused_or_the_same(company, tombstone_file, path, damaged.encode())
