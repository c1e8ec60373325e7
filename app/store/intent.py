"""What a write declares before it begins, and the refusals that follow from that alone."""

from collections.abc import Sequence
from typing import NamedTuple

from app.core.errors import StorageInconsistency, Unauthorized, UserForgotten
from app.store.chains import COMPANY_CHAIN, Chain, Learner
from app.store.guards import Concerns, Preflight, read_preflights
from app.store.tables.own import COMPANIES
from app.store.transaction import Reader, Transaction
from app.store.write import Write

GATE = "gate"


class Intent(NamedTuple):
    credential_id: str | None
    account_id: str | None
    chains: Sequence[Chain]
    locks: Sequence[str]
    """In the one order in which all writers take them."""
    learner: Learner | None
    tombstones: list[str]
    """Those that the people whom it is about would have."""
    authors_tombstone: str | None
    quota: int | None

    @property
    def concerns(self) -> Concerns:
        tombstones = [*self.tombstones, *filter(None, [self.authors_tombstone])]
        return Concerns(self.chains, tombstones, self.learner, self.quota)

    def admitted(self, transaction: Transaction, preflight: Preflight) -> Write:
        if self.authors_tombstone in preflight.tombstones:
            raise Unauthorized("the token was revoked while this request was under way")
        if preflight.tombstones:
            raise UserForgotten("this user was forgotten, and nothing about them is stored")
        return Write(
            transaction,
            self.credential_id,
            preflight,
            chains=self.chains,
            learner=self.learner,
            account_id=self.account_id,
        )


async def preflights_in_company(reader: Reader, *writes: Concerns) -> list[Preflight]:
    """A later statement than the locks, so that it sees a forget or freeze that held them."""
    preflights = await read_preflights(
        reader, [each._replace(chains={COMPANY_CHAIN, *each.chains}) for each in writes]
    )
    # A company has its own chain from the start, so without one it was deleted meanwhile.
    if not preflights[0].heads[COMPANY_CHAIN].seq:
        if await reader.row(COMPANIES):
            raise StorageInconsistency("the company's chain has lost its head; run `verify`")
        raise Unauthorized("the company no longer exists")
    return preflights
