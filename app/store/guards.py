"""What a write must know once it holds its locks, read in one statement."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.store.chains import Chain, Learner
from app.store.database.statement import OneOf, Statement
from app.store.freezes import COVERING, Mode, covering_scope_keys, strongest
from app.store.ledger.rows import HEADS, Head, empty_head
from app.store.tables.own import FREEZES, TOMBSTONES
from app.store.transaction import Reader
from app.store.usage import BYTES_SUM, OF_EVERYTHING

_FINDINGS: tuple[sa.Select[*tuple[Any, ...]], ...] = (
    sa.select(
        sa.literal_column("'head'"),
        HEADS.c.chain,
        HEADS.c.last_id,
        HEADS.c.last_hash,
        HEADS.c.seq,
    ).where(HEADS.of_company, OneOf(HEADS.c.chain, "chains")),
    sa.select(
        sa.literal_column("'tombstone'"), sa.null(), TOMBSTONES.c.hash, sa.null(), sa.null()
    ).where(TOMBSTONES.of_company, OneOf(TOMBSTONES.c.hash, "tombstones")),
    sa.select(FREEZES.c.mode, sa.null(), sa.null(), sa.null(), sa.null()).where(COVERING),
)
_STORED: sa.Select[*tuple[Any, ...]] = sa.select(
    sa.literal_column("'stored'"), sa.null(), sa.null(), sa.null(), BYTES_SUM
)
_BURIED = Statement(
    sa.select(TOMBSTONES.c.hash).where(
        TOMBSTONES.of_company, OneOf(TOMBSTONES.c.hash, "tombstones")
    )
)
_PREFLIGHT = Statement(sa.union_all(*_FINDINGS))
_METERED_PREFLIGHT = Statement(sa.union_all(*_FINDINGS, _STORED.where(OF_EVERYTHING)))


class Preflight(NamedTuple):
    heads: dict[Chain, Head]
    """An empty head stands for a chain that has no row yet."""
    tombstones: set[str]
    """Those asked for that exist."""
    mode: Mode
    exceeded_quota: int | None
    """The quota that was asked about, if the company stores as much."""


async def read_preflight(
    reader: Reader,
    chains: Iterable[Chain],
    tombstones: list[str],
    learner: Learner | None,
    quota: int | None = None,
) -> Preflight:
    heads = {chain: empty_head(chain) for chain in chains}
    chains_by_id = {chain.id: chain for chain in heads}
    buried, modes, exceeded_quota = set(), set(), None
    for finding, chain_id, name, last_hash, number in await reader.fetch(
        _PREFLIGHT if quota is None else _METERED_PREFLIGHT,
        chains=list(chains_by_id),
        tombstones=tombstones,
        scope_keys=covering_scope_keys(reader, learner) if learner else [],
    ):
        if finding == "head":
            chain = chains_by_id[chain_id]
            heads[chain] = heads[chain]._replace(last_id=name, last_hash=last_hash, seq=number)
        elif finding == "tombstone":
            buried.add(name)
        elif finding == "stored":
            exceeded_quota = quota if number >= quota else None
        else:
            modes.add(finding)
    return Preflight(heads, buried, strongest(modes), exceeded_quota)


async def is_forgotten(reader: Reader, *tombstones: str) -> bool:
    """Whether any of them is stored."""
    # Unchecked: a damaged tombstone still forbids.
    return bool(await reader.fetch(_BURIED, tombstones=list(tombstones)))
