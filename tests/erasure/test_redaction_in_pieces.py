"""A large redaction lets writers in between its pieces, and may be cut off after any of them."""

import asyncio
import itertools
import random

import pytest

from app.core.errors import StorageUnavailable
from app.store.erasure import rewrite
from tests.erasure import shared_resources
from tests.erasure.support import (
    REDACT,
    find,
    own_tables_holding,
    read_every_resource,
    redact,
    say,
    stable_dump,
)
from tests.support import experiences, samples
from tests.support.api import SHARED, refused
from tests.support.conversations import Conversation
from tests.support.learners import learner_target
from tests.support.notes import Shelf
from tests.support.procedures import Lab

SECRET = "zqsecret"


@pytest.fixture
def between_pieces(monkeypatch):
    """Makes each row a piece, and runs the function that is appended before each transaction."""
    hooks = []
    monkeypatch.setattr(rewrite, "KEYS_AT_ONCE", 1)
    monkeypatch.setattr(rewrite, "PIECE_ROWS", 1)

    async def pause():
        for hook in hooks:
            await hook()

    monkeypatch.setattr(rewrite, "_pause", pause)
    return hooks


def cut_off_after(pieces):
    done = itertools.count(1)

    async def hook():
        if next(done) == pieces:
            raise StorageUnavailable("the process ends here")

    return hook


def outline(resources):
    return {key: (each["title"], each["status"]) for key, each in resources.items()}


@pytest.mark.parametrize("target", ["text", "context"])
async def test_it_is_sound_after_each_piece_and_repeats_end_the_same(
    company, other_company, between_pieces, target
):
    asked = (
        {"text": SECRET} if target == "text" else {"resource": shared_resources.resource(target)}
    )
    for each in (company, other_company):
        await shared_resources.stock(each, lambda kind: f"{kind} {SECRET}")
    await redact(other_company, **asked)
    plan = (await company.admin.ok(REDACT, **asked, dry_run=True))["plan"]

    for cuts in itertools.count():
        between_pieces[:] = [cut_off_after(2)]
        if (await company.admin.post(REDACT, **asked, plan=plan)).status_code == 200:
            break
        assert cuts < 20
        await read_every_resource(company)

    assert cuts > 0
    ended, whole = await read_every_resource(company), await read_every_resource(other_company)
    assert outline(ended) == outline(whole)
    # The order is that of the keys, which differ from company to company.
    left, expected = [
        sorted(await find(each, SECRET), key=str) for each in (company, other_company)
    ]
    assert left == expected


async def test_a_plan_too_long_to_list_its_rows_outlasts_an_interruption(
    company, dana, monkeypatch
):
    monkeypatch.setattr(rewrite, "PIECE_ROWS", 32)
    for _ in range(2):
        await say(dana, "ana", "chat", *[SECRET] * 70)
    plan = (await company.admin.ok(REDACT, text=SECRET, dry_run=True))["plan"]
    with monkeypatch.context() as patched:
        patched.setattr(rewrite, "_pause", cut_off_after(1))
        refused(await company.admin.post(REDACT, text=SECRET, plan=plan), 503)
    assert 0 < len(await find(company, SECRET, limit=100)) < 140

    await redact(company, text=SECRET, plan=plan)

    assert await own_tables_holding(company, SECRET) == set()


async def test_held_data_refuses_it_before_the_first_piece(company, dana, between_pieces):
    await Shelf(dana).save("wifi", SECRET)
    await say(dana, "ana", "chat", SECRET)
    await say(dana, "ben", "chat", SECRET)
    held = {"type": "user", "user_id": "ben"}
    hold = (await company.admin.ok("/company/holds", target=held, reason="Suit"))["hold"]
    before = await stable_dump(company)

    for dry_run in (True, False):
        response = await company.admin.post(REDACT, text=SECRET, dry_run=dry_run)
        refused(response, 409, "legal_hold", naming=hold["id"])
    assert await stable_dump(company) == before


async def test_a_hold_that_is_placed_meanwhile_stops_it(company, dana, between_pieces):
    await say(dana, "ana", "chat", SECRET, SECRET)
    between_pieces.append(
        lambda: company.admin.ok("/company/holds", target={"type": "company"}, reason="Suit")
    )

    response = await company.admin.post(REDACT, text=SECRET)

    refused(response, 409, "legal_hold", naming="1 of its rows rewritten")
    assert len(await find(company, SECRET)) == 1


async def copiers(company):
    """Stores the secret, and gives writes that copy it without ever sending it."""
    key, numbers = await company.key("judge"), itertools.count()
    task = f"{SECRET} {'a' * 146} {SECRET}"
    await key.ok("/learning/contexts", id="invoices", context=samples.context(task=task))
    await key.ok("/learning/policies", id="standard", definition=samples.policy())
    await Shelf(key).save("wifi", f"{SECRET} <end>")
    attempt = await experiences.register(key, accounting_unit=SECRET)
    frozen = {"target": learner_target("ana"), "mode": "off"}
    await company.admin.ok("/company/freezes", **frozen, reason=SECRET)
    await Conversation(key, "chat").append(*[{"who": "user", "text": SECRET}] * 5, started_by="ben")
    revisions = itertools.count(1)

    def report(client, _):
        revision = next(revisions)
        return experiences.report(
            client, attempt, event_id=f"e{revision}", expected_revision=revision
        )

    return key, [
        lambda client, _: Shelf(client).patch("wifi", "<end>", ".<end>"),
        lambda client, _: experiences.register(client, f"run-{next(numbers)}-"),
        lambda client, _: Lab(client, SHARED).propose(f"p{next(numbers)}"),
        report,
        lambda _, admin: admin.ok("/company/freezes", **frozen, reason="Again"),
    ]


async def test_what_is_copied_between_pieces_is_taken_too(company, between_pieces):
    key, writes = await copiers(company)

    async def copy_it():
        for write in writes:
            await write(key, company.admin)

    between_pieces.append(copy_it)
    await redact(company, text=SECRET)

    assert await own_tables_holding(company, SECRET[:4]) == set()


async def test_writers_who_keep_adding_it_cannot_keep_it_from_ending(company, dana, between_pieces):
    await say(dana, "ana", "chat", SECRET, SECRET)
    between_pieces.append(lambda: say(dana, "ana", "chat", SECRET, SECRET, SECRET))

    await redact(company, text=SECRET)

    assert await find(company, SECRET) == []


async def test_nothing_survives_writers_in_another_process(running, serve):
    server, chance = await serve(running.deployment), random.Random(1)

    async def keep_writing(write, clients, began, ended):
        while not ended.is_set():
            await write(*clients)
            began.release()

    for _ in range(2):
        async with running.company() as company:
            key, writes = await copiers(company)
            clients = [each.through(server.http) for each in (key, company.admin)]
            began, ended = asyncio.Semaphore(0), asyncio.Event()
            async with asyncio.TaskGroup() as writers:
                for write in writes:
                    writers.create_task(keep_writing(write, clients, began, ended))
                for _ in range(chance.randrange(1, 10)):
                    await began.acquire()
                await redact(company, text=SECRET)
                ended.set()

            assert await own_tables_holding(company, SECRET[:4]) == set()
