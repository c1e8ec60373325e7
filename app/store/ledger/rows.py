"""Ledger rows and heads. A ledger row holds commitments to stored rows, never their content."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import orjson
import sqlalchemy as sa

from app.core.digest import sha256_hex
from app.core.marks import Ref, RefBytes
from app.store.chains import Chain
from app.store.database.keyed import for_each_key
from app.store.database.statement import INTEGER, TEXT, Step
from app.store.tables.declarations import Operational, index

RowType = Literal["candidate", "verdict", "fact"]
Facts = Mapping[str, str | int | None]
Commitment = Sequence[str]
"""A table's name and the digest of one of its rows."""

GENESIS = "0" * 64
BODY_FORMAT = "ledger.v1"


class LedgerRow(NamedTuple):
    id: Ref
    chain_key: Ref
    seq: int
    row_type: RowType
    candidate_id: Ref | None
    namespace: Ref
    agent_key: Ref
    user_id: Ref | None
    turn_user_id: Ref | None
    kind: Ref
    verdict: Ref | None
    prev_hash: Ref
    created_at: int
    chain: RefBytes
    hash: Ref
    body: RefBytes


class Head(NamedTuple):
    chain: RefBytes
    chain_key: Ref
    namespace: Ref
    agent_key: Ref
    user_id: Ref | None
    """Whose chain this is, as a learner or as a visitor."""
    last_id: Ref
    last_hash: Ref
    seq: int
    forgotten: bool


class Entry(NamedTuple):
    """What a ledger row says beyond its place on the chain."""

    id: str
    row_type: RowType
    kind: str
    candidate_id: str | None
    verdict: str | None
    credential_id: str | None
    created_at: int
    wrote: Sequence[Commitment]
    deleted: Sequence[Commitment]
    facts: Facts
    account_id: str | None = None


class Body(NamedTuple):
    """A stored body, read back."""

    columns: tuple[object, ...]
    """The format, the company, then the `BODY_COLUMNS`."""
    credential_id: str | None
    wrote: list[Commitment]
    deleted: list[Commitment]
    facts: Facts
    account_id: str | None


BODY_COLUMNS = LedgerRow._fields[: LedgerRow._fields.index("chain")]

LEDGER = Operational(
    "ledger",
    LedgerRow,
    index("ledger_by_id", "id", unique=True),
    index("ledger_by_candidate", "candidate_id", where="candidate_id IS NOT NULL"),
    key=("chain", "seq"),
)
HEADS = Operational(
    "heads",
    Head,
    index("heads_by_agent", "namespace", "agent_key"),
    index("heads_by_agent_alone", "agent_key"),
    index("heads_by_user", "user_id", "namespace", "agent_key", where="user_id IS NOT NULL"),
    key=("chain",),
)


def empty_head(chain: Chain) -> Head:
    owner = (chain.project_id, chain.agent_id, chain.user_id)
    return Head(chain.id, chain.key, *owner, last_id="", last_hash=GENESIS, seq=0, forgotten=False)


def next_row(company_id: str, chain: Chain, head: Head, entry: Entry) -> LedgerRow:
    visiting = chain.sort == "t"
    row = LedgerRow(
        id=entry.id,
        chain_key=chain.key,
        seq=head.seq + 1,
        row_type=entry.row_type,
        candidate_id=entry.candidate_id,
        namespace=chain.project_id,
        agent_key=chain.agent_id,
        user_id=None if visiting else chain.user_id,
        turn_user_id=chain.user_id if visiting else None,
        kind=entry.kind,
        verdict=entry.verdict,
        prev_hash=head.last_hash,
        created_at=entry.created_at,
        chain=chain.id,
        hash="",
        body=b"",
    )
    body = orjson.dumps(
        {
            "format": BODY_FORMAT,
            "company_id": company_id,
            **dict(zip(BODY_COLUMNS, row, strict=False)),
            "salt": secrets.token_hex(16),
            "credential_id": entry.credential_id,
            "wrote": entry.wrote,
            "deleted": entry.deleted,
            "facts": entry.facts,
            **({"account_id": entry.account_id} if entry.account_id else {}),
        }
    )
    return row._replace(hash=sha256_hex(body), body=body)


def read_body(body: bytes) -> Body | None:
    """None if the bytes are not a ledger row's body."""
    try:
        members = orjson.loads(body)
        account_id = members.pop("account_id", None)
        *columns, _salt, credential_id, wrote, deleted, facts = members.values()
    except (ValueError, AttributeError, TypeError):
        return None
    if type(wrote) is type(deleted) is list and type(facts) is dict:
        return Body(tuple(columns), credential_id, wrote, deleted, facts, account_id)
    return None


_ADVANCE_HEAD = for_each_key(
    HEADS.sql,
    lambda is_it, expected_seq, last_id, last_hash, seq: (
        sa.update(HEADS.sql)
        .where(is_it, HEADS.c.seq == expected_seq, ~HEADS.c.forgotten)
        .values(last_id=last_id, last_hash=last_hash, seq=seq)
    ),
    sa.column("expected_seq", INTEGER),
    sa.column("next_id", TEXT),
    sa.column("next_hash", TEXT),
    sa.column("next_seq", INTEGER),
    bookkeeping=True,
)


def insert_ledger_row(row: LedgerRow) -> Step:
    """Raises if the id, or the chain's seq, is taken."""
    return LEDGER.inserts([row])


def insert_head(head: Head) -> Step:
    return HEADS.inserts([head], if_absent=True)


def advance_head(chain: bytes, expected_seq: int, next_head: Head) -> Step:
    """Changes nothing if there is no head, it moved on, or it is marked forgotten."""
    position = {
        "expected_seq": expected_seq,
        "next_id": next_head.last_id,
        "next_hash": next_head.last_hash,
        "next_seq": next_head.seq,
    }
    return Step(_ADVANCE_HEAD, [HEADS.key_params(chain) | position])
