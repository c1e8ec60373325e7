"""What a write must know once it holds its locks, read in one statement."""

from collections.abc import Collection, Sequence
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
    sa.select(FREEZES.c.mode, sa.null(), FREEZES.c.scope_key, sa.null(), sa.null()).where(COVERING),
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


class Concerns(NamedTuple):
    """What one write asks about."""

    chains: Collection[Chain] = ()
    tombstones: Sequence[str] = ()
    learner: Learner | None = None
    quota: int | None = None


class Preflight(NamedTuple):
    heads: dict[Chain, Head]
    """An empty head stands for a chain that has no row yet."""
    tombstones: set[str]
    """Those asked for that exist."""
    mode: Mode
    exceeded_quota: int | None
    """The quota that was asked about, if the company stores as much."""


async def read_preflight(reader: Reader, *chains: Chain) -> Preflight:
    return (await read_preflights(reader, [Concerns(chains)]))[0]


async def read_preflights(reader: Reader, writes: Sequence[Concerns]) -> list[Preflight]:
    scope_keys = [covering_scope_keys(reader, w.learner) if w.learner else [] for w in writes]
    chains = {chain.id: chain for write in writes for chain in write.chains}
    heads = {id: empty_head(chain) for id, chain in chains.items()}
    buried, freezes, stored = set(), [], 0
    for finding, chain_id, name, last_hash, number in await reader.fetch(
        _PREFLIGHT if all(write.quota is None for write in writes) else _METERED_PREFLIGHT,
        chains=list(chains),
        tombstones=list({each for write in writes for each in write.tombstones}),
        scope_keys=list(set[str]().union(*scope_keys)),
    ):
        if finding == "head":
            heads[chain_id] = heads[chain_id]._replace(
                last_id=name, last_hash=last_hash, seq=number
            )
        elif finding == "tombstone":
            buried.add(name)
        elif finding == "stored":
            stored = number
        else:
            freezes.append((name, finding))
    return [
        Preflight(
            {chain: heads[chain.id] for chain in write.chains},
            buried.intersection(write.tombstones),
            strongest(mode for key, mode in freezes if key in covering),
            write.quota if write.quota is not None and stored >= write.quota else None,
        )
        for write, covering in zip(writes, scope_keys, strict=True)
    ]


async def is_forgotten(reader: Reader, *tombstones: str) -> bool:
    """Whether any of them is stored."""
    # Unchecked: a damaged tombstone still forbids.
    return bool(await reader.fetch(_BURIED, tombstones=list(tombstones)))
