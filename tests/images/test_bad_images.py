"""Each refusal names its cause, and changes nothing."""

import os
import random

import pytest

from app.core.errors import LedgerError
from app.images import container
from app.records.tables import RECORDS
from app.store.tree.checkpoints import Signer
from tests.audit.support import append, checkpoint
from tests.images.support import (
    column,
    dump,
    lines_of,
    load,
    mutate,
    problems_in,
    restore,
    write_lines,
)
from tests.support import samples
from tests.support.fuzzing import EFFORT, SEED
from tests.support.stored import unchanged

VERSION_AT = 29


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


async def refusal_of(work):
    with pytest.raises(LedgerError) as caught:
        await work
    assert "\n" not in caught.value.message
    return caught.value.message


async def refusal_to_load(target, path, **options):
    message = await refusal_of(load(target.deployment, path, **options))
    assert await target.store.companies() == []
    return message


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[:10], "is truncated"),
        (lambda data: data[: len(data) // 2], "is truncated"),
        (lambda data: data[:-1], "is truncated"),
        (lambda data: flipped(data, len(data) // 2), "checksum does not match"),
        (lambda data: b"SQLite format 3\x00" + data, "is not a Learning Ledger image"),
        (lambda data: data[:VERSION_AT] + b"\x02" + data[VERSION_AT + 1 :], "newer format 2"),
    ],
)
async def test_a_spoilt_file_is_refused_by_name(full, target, tmp_path, spoil, named):
    path = tmp_path / "spoilt"
    path.write_bytes(spoil(full.path.read_bytes()))

    message = await refusal_to_load(target, path)
    assert message.startswith(f"{path} ")
    assert named in message
    assert await refusal_of(problems_in(path)) == message


@pytest.mark.sqlite
async def test_what_is_no_file_is_refused(target, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "No such file" in await refusal_to_load(target, tmp_path / "absent")
    assert "not a regular file" in await refusal_to_load(target, tmp_path / "pipe")
    assert "not a regular file" in await refusal_to_load(target, tmp_path)


@pytest.mark.sqlite
async def test_an_alteration_under_a_fresh_checksum_is_found(full, target, tmp_path):
    lines = lines_of(full.path)
    column(lines, "credentials", "verifier")[0] = "0" * 64
    path = write_lines(tmp_path / "altered", lines)

    assert "does not bear the signature" in await refusal_to_load(target, path)
    assert await problems_in(path, key=full.key) == [
        "a row of `credentials` was changed: it does not match its digest"
    ]


def with_unknown_table(lines):
    lines[0]["tables"]["dreams"] = ["id"]


def with_unknown_column(lines):
    lines[0]["tables"]["ledger"].append("mood")


def without_a_batch(lines):
    del lines[-2]


def without_counts(lines):
    del lines[-1]


def with_a_row_twice(lines):
    keys = column(lines, "credentials", "id")
    keys[0] = keys[1]


def with_a_number_out_of_range(lines):
    column(lines, "ledger", "seq")[0] = 2**63


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (with_unknown_table, "is from a newer release"),
        (with_unknown_column, "is from a newer release"),
        (without_a_batch, "does not hold as many rows"),
        (without_counts, "ends without its counts"),
        (with_a_row_twice, "refuses a row of `credentials`"),
        (with_a_number_out_of_range, "is not a batch of rows"),
    ],
)
async def test_a_signed_image_with_bad_content_leaves_no_row(full, target, tmp_path, change, named):
    lines = lines_of(full.path)
    change(lines)
    path = write_lines(tmp_path / "bad", lines, full.company)

    assert named in await refusal_to_load(target, path)
    assert named in await refusal_of(problems_in(path))
    await load(target.deployment, full.path)  # A row that was left would be in its way.


@pytest.mark.sqlite
async def test_an_image_that_inflates_hugely_is_refused(full, target, tmp_path, monkeypatch):
    header, *_ = lines_of(full.path)
    padded = [
        b'{"table":"thread_requests","columns":[{"hex":["%08x"]},[1],[1]]' % n for n in range(99)
    ]
    with monkeypatch.context() as writer:
        writer.setattr(container, "MAX_INFLATION", 10**9)  # Or it would pad the file.
        long = write_lines(tmp_path / "long", [b" " * 40 * 2**20], full.company)
        spaces = (line + b" " * 2**20 + b"}" for line in padded)
        many = write_lines(tmp_path / "many", [header, *spaces], full.company)

    assert max(long.stat().st_size, many.stat().st_size) < 20_000
    for path, limit in ((long, "limit of 32 MiB"), (many, "64 MiB plus 200 times its size")):
        assert limit in await refusal_to_load(target, path)
        assert limit in await refusal_of(problems_in(path))


@pytest.mark.sqlite
async def test_an_honest_image_is_padded_to_stay_within_the_limit(
    running, company, dana, tmp_path, monkeypatch
):
    monkeypatch.setattr(container, "FREE_INFLATION_BYTES", 0)
    monkeypatch.setattr(container, "MAX_INFLATION", 1)
    path = await dump(running, company, tmp_path / "padded")
    assert path.stat().st_size > 2**16
    assert await problems_in(path) == []


async def test_a_wrong_secret_does_not_bind_an_empty_database(full, fresh):
    mistaken = fresh.configured(secret_key="another secret, which is long enough")
    message = await refusal_of(load(mistaken, full.path))

    assert message.startswith("wrong secret")
    assert "--old-secret-file" in message
    assert (await load(fresh, full.path)).company_id == full.company.id


async def test_a_company_that_exists_is_left_alone(full, deployment):
    async with unchanged(full.company):
        assert "exists; load the image into another" in await refusal_of(
            load(deployment, full.path)
        )


@pytest.mark.postgresql
async def test_a_database_whose_disk_fills_up_keeps_no_row(full, fresh):
    async with fresh.running() as target:
        await fresh.sql(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS "
            "'BEGIN RAISE disk_full; END'"
        )
        await fresh.sql("CREATE TRIGGER fail AFTER INSERT ON leaves EXECUTE FUNCTION no_room()")
        assert "its disk is full" in await refusal_to_load(target, full.path)

        await fresh.sql("DROP TRIGGER fail ON leaves")
        await load(fresh, full.path)


@pytest.mark.sqlite
async def test_a_dump_replaces_an_image_and_nothing_else(running, company, tmp_path):
    (tmp_path / "notes").write_text("Not an image.")
    (tmp_path / "link").symlink_to(tmp_path / "notes")
    refusals = {"notes": "another kind of file", "link": "not a regular", "no/image": "No such"}
    for name, named in refusals.items():
        assert named in await refusal_of(dump(running, company, tmp_path / name))
    assert (tmp_path / "notes").read_text() == "Not an image."

    first = (await dump(running, company, tmp_path / "image")).read_bytes()
    await append(company.store)
    assert (await dump(running, company, tmp_path / "image")).read_bytes() != first
    assert {path.name for path in tmp_path.iterdir()} == {"notes", "link", "image"}


async def test_a_damaged_company_travels_as_it_is(running, company, dana, target, tmp_path):
    await dana.ok("/learning/contexts", id="invoices", context=samples.context())
    await company.alter(RECORDS, *await company.rows(RECORDS), title="Another")
    path = await dump(running, company, tmp_path / "image")

    faults = [problem.reason for problem in (await company.verify()).problems]
    assert await problems_in(path) == faults != []
    assert (await (await restore(target, company, path)).verify()).problems[0].reason == faults[0]


@pytest.mark.sqlite
async def test_an_auditor_finds_an_older_image_and_another_key(running, company, tmp_path):
    covered = await checkpoint(company.admin)
    path = await dump(running, company, tmp_path / "image")
    await append(company.store)
    later = await checkpoint(company.admin)
    stranger = Signer(company.id, bytes(32)).verifier_key

    assert await problems_in(path, checkpoint=covered["note"]) == []
    assert "the tree only 1" in (await problems_in(path, checkpoint=later["note"]))[0]
    assert "not the expected one" in (await problems_in(path, key=stranger))[0]


async def test_no_mutation_gives_anything_but_a_refusal_or_a_verdict(full, target, tmp_path):
    chance, lines, outcomes = random.Random(SEED), lines_of(full.path), set()
    for _ in range(20 * EFFORT):
        path = write_lines(tmp_path / "mutant", mutate_line(chance, lines), full.company)
        try:
            outcomes.add("faults" if await problems_in(path, key=full.key) else "sound")
        except LedgerError:
            outcomes.add("refused")
        try:
            loaded = await load(target.deployment, path)
            await target.store.delete_company(loaded.company_id)
        except LedgerError:
            assert await target.store.companies() == []
    assert outcomes >= {"faults", "refused"}


def mutate_line(chance, lines):
    at = chance.randrange(len(lines))
    return [*lines[:at], mutate(chance, lines[at]), *lines[at + 1 :]]
