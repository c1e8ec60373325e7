"""What saves round trips must change no answer: statements sent ahead, and reads in lockstep."""

import struct
from types import SimpleNamespace

import asyncpg
import pytest
import sqlalchemy as sa

from app.core.errors import StorageUnavailable
from app.identity.tables import CREDENTIALS
from app.store import COMPANY_CHAIN, Statement
from app.store.database.postgres_link import Link
from app.store.ledger.rows import HEADS, LEDGER
from tests.support.api import refused

_NEWEST_FIRST = Statement(LEDGER.select().order_by(LEDGER.c.seq.desc()))
_NOTHING = Statement(sa.select(LEDGER.c.id).where(LEDGER.of_company, LEDGER.c.seq < 0))


async def test_reads_at_once_give_what_they_give_in_turn(company, dana):
    async with company.store.read() as reader:

        async def in_two_rounds():
            head = await reader.row(HEADS, COMPANY_CHAIN.id)
            return head, await reader.at_once(reader.count(LEDGER), reader.fetch(_NOTHING))

        def reads():
            yield reader.rows(LEDGER, _NEWEST_FIRST)
            yield in_two_rounds()
            yield reader.row(CREDENTIALS, dana.credential["id"])
            yield reader.row(CREDENTIALS, "absent")

        in_turn = [await read for read in reads()]
        assert await reader.each_at_once(reads()) == in_turn
    assert [row.seq for row in in_turn[0]] == [2, 1]


async def test_of_reads_that_fail_the_first_counts_though_it_fails_last(company):
    async def failing(error, rounds):
        for _ in range(rounds):
            await reader.count(HEADS)
        raise error

    async with company.store.read() as reader:
        with pytest.raises(KeyError):
            await reader.at_once(failing(KeyError(), 2), failing(ValueError(), 0))
        assert await reader.count(HEADS) == 1


async def test_reads_at_once_see_what_their_write_has_appended(company):
    async with company.store.write(None, COMPANY_CHAIN) as write:
        await write.append(COMPANY_CHAIN, "login")
        assert await write.at_once(write.count(LEDGER), write.count(HEADS)) == (2, 1)


@pytest.mark.postgresql
async def test_a_lock_that_is_not_granted_is_named_and_nothing_runs_without_it(fresh):
    hasty = fresh.configured(lock_timeout_millis=50)
    async with hasty.running() as running, running.company() as company:
        async with company.store.write_alone(None):
            with pytest.raises(StorageUnavailable, match="did not answer in time"):
                async with company.store.write(None, COMPANY_CHAIN):
                    raise AssertionError("it went on without the gate")
        await company.key("after")


@pytest.mark.postgresql
async def test_a_key_is_never_looked_up_in_the_view_of_an_earlier_read(fresh):
    async with fresh.running() as one, fresh.running() as other, one.company() as company:
        key = await company.key("lee", "company_read")
        await key.ok("/company/learning/summary")
        revoke = f"/credentials/{key.credential['id']}/revoke"
        await company.admin.through(other.http).ok(revoke, expected_revision=1)

        refused(await key.post("/company/learning/summary"), 401)


def message(kind, body=b""):
    return kind + struct.pack("!I", len(body) + 4) + body


@pytest.mark.parametrize("size", [1, 2, 5, 7, 1000])
def test_the_driver_gets_just_its_own_answer_however_the_bytes_arrive(size):
    received = []
    protocol = SimpleNamespace(data_received=received.append)
    transport = SimpleNamespace(get_protocol=lambda: protocol, set_protocol=id, write=id)
    link = Link(SimpleNamespace(_transport=transport, is_closed=lambda: False))
    link.send_ahead("COMMIT")
    link.send_ahead("BEGIN")
    ahead = message(b"C", b"Z\x00") + message(b"Z", b"I")
    ahead += message(b"E", b"SERROR\x00C55P03\x00Mno lock\x00\x00") + message(b"Z", b"E")
    own = message(b"D", b"row") + message(b"Z", b"T")

    stream = ahead + own
    for start in range(0, len(stream), size):
        link.data_received(stream[start : start + size])

    assert b"".join(received) == own
    assert isinstance(link.failure, asyncpg.LockNotAvailableError)
    assert not link.is_usable
