"""The named reads of ledger rows and heads. `chain` is a chain's id."""

import sqlalchemy as sa

from app.core.types import MAX_I64
from app.store.chains import Chain, Learner
from app.store.database.statement import COMPANY, LIMIT, Statement
from app.store.ledger import HEADS, LEDGER, Head, LedgerRow
from app.store.reader import Reader

_CHAIN = sa.bindparam("chain", type_=LEDGER.c.chain.type)

_BY_ID = Statement(LEDGER.select().where(LEDGER.c.id == sa.bindparam("id")))
_ON_CHAIN = Statement(
    LEDGER.select()
    .where(LEDGER.c.chain == _CHAIN, LEDGER.c.seq > sa.bindparam("after"))
    .order_by(LEDGER.c.seq)
    .limit(LIMIT)
)
_OF_CANDIDATE = Statement(
    LEDGER.select().where(LEDGER.c.candidate_id == sa.bindparam("id")).order_by(LEDGER.c.seq)
)
# Joined to one constant row, so that a head without rows and rows without a head both show.
_WITH_HEAD = Statement(
    sa.select(*HEADS.select().selected_columns, *LEDGER.select().selected_columns)
    .select_from(
        sa.select(sa.literal_column("1").label("one"))
        .subquery()
        .outerjoin(HEADS.sql, sa.and_(HEADS.of_company, HEADS.c.chain == _CHAIN))
        .outerjoin(LEDGER.sql, sa.and_(LEDGER.of_company, LEDGER.c.chain == _CHAIN))
    )
    .order_by(LEDGER.c.seq)
)
_VERDICTS = LEDGER.sql.alias("verdicts")
_AGENT_PENDING = Statement(
    LEDGER.select()
    .where(
        LEDGER.c.chain.in_(
            sa.select(HEADS.c.chain).where(
                HEADS.of_company,
                HEADS.c.namespace == sa.bindparam("project_id"),
                HEADS.c.agent_key == sa.bindparam("agent_id"),
            )
        ),
        LEDGER.c.user_id.is_(None),
        LEDGER.c.row_type == "candidate",
        LEDGER.c.created_at <= sa.bindparam("created_before"),
        ~sa.exists().where(
            _VERDICTS.c.company_id == COMPANY,
            _VERDICTS.c.candidate_id == LEDGER.c.id,
            _VERDICTS.c.row_type == "verdict",
        ),
    )
    .order_by(LEDGER.c.chain_key, LEDGER.c.seq)
)


async def ledger_row(reader: Reader, id: str) -> LedgerRow | None:
    return next(iter(await reader.rows(LEDGER, _BY_ID, id=id)), None)


async def head(reader: Reader, chain: bytes) -> Head | None:
    return await reader.row(HEADS, chain)


async def chain_rows(
    reader: Reader, chain: bytes, *, after: int = 0, limit: int = MAX_I64
) -> list[LedgerRow]:
    """In order, `after` a seq."""
    return await reader.rows(LEDGER, _ON_CHAIN, chain=chain, after=after, limit=limit)


async def candidate_rows(reader: Reader, id: str) -> list[LedgerRow]:
    """A candidate, then its verdicts."""
    return await reader.rows(LEDGER, _OF_CANDIDATE, id=id)


async def chain_with_head(reader: Reader, chain: bytes) -> tuple[Head | None, list[LedgerRow]]:
    """One statement, so that even at Read Committed an append is in both or in neither."""
    joined = [tuple(values) for values in await reader.fetch(_WITH_HEAD, chain=chain)]
    width = len(HEADS.columns)
    found = HEADS.load(joined[0][:width]) if joined[0][0] is not None else None
    return found, [LEDGER.load(values[width:]) for values in joined if values[width] is not None]


async def learner_ledger_rows(reader: Reader, learner: Learner) -> list[LedgerRow]:
    """The rows whose `user_id` is the learner's, which all lie on one chain; not their visits."""
    return await chain_rows(reader, Chain.of_learner(learner).id)


async def agent_pending_rows(
    reader: Reader, project_id: str, agent_id: str, created_before: int
) -> list[LedgerRow]:
    """The agent's and its visitors' candidates without a verdict, by chain key and seq.

    This is the ledger's own answer. It walks those chains, so routes ask the changes instead.
    """
    return await reader.rows(
        LEDGER,
        _AGENT_PENDING,
        project_id=project_id,
        agent_id=agent_id,
        created_before=created_before,
    )
