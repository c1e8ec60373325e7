"""One company's guarded store: all that a feature is given."""

import copy
import hmac
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from types import CodeType
from typing import Literal, NamedTuple, TypedDict, TypeVar, Unpack, cast

from app.core.digest import encode
from app.core.errors import StorageInconsistency
from app.core.secret import decrypt, derive_key, encrypt
from app.core.settings import Settings
from app.store.chains import COMPANY_CHAIN, Chain, Learner, Person
from app.store.convoy import Convoy
from app.store.database.base import Database, Lock, Work
from app.store.guards import Concerns, is_forgotten
from app.store.intent import GATE, Intent, preflights_in_company
from app.store.ledger.rows import Entry
from app.store.tables.own import Terms
from app.store.tables.schema import Schema
from app.store.together import Done, Member
from app.store.transaction import Reader, Transaction
from app.store.write import Write, Written

T = TypeVar("T")

# On Citus, keys and accounts lie on another node than the ledger rows that vouch for them. A read
# that compares the two must not begin in the middle of such a write.
_BETWEEN_KEY_CHANGES = (Lock(GATE, shared=True), Lock(f"chain {COMPANY_CHAIN.key}", shared=True))
_KEYED_WRITE = Work(True, keyed=True, reads_first=True)


class WriteTerms(TypedDict, total=False):
    """A write is refused if the owner of any of its chains was forgotten, or anyone named here."""

    locks: Iterable[str]
    """Whatever else must have one writer at a time."""
    learner: Learner | None
    """Whose freezes cover it: by default, the owner of the first chain."""
    about: Iterable[Person]
    author: str | None
    """The subject whom it would store as that."""


class AfterCommit(NamedTuple):
    """Is told of a write's ledger rows that have facts, after its commit and before the reply."""

    run: Callable[[Settings, "Company", Sequence[Entry]], Awaitable[None]]


Watcher = Callable[[str, Iterable[Written]], None]
"""Is told of a company's write in this process, after its commit. It must neither wait nor fail."""


class LearningStore:
    """One company's part of a database, which it borrows: `Store` opens and closes that."""

    def __init__(self, database: Database, company_id: str, schema: Schema) -> None:
        self._database = database
        self._pseudonym_key = b""
        self.id = company_id
        self.schema = schema
        self.kind: Literal["sql", "memory"] = "sql" if database.durable else "memory"

    @asynccontextmanager
    async def read(self, *, patient: bool = False, keyed: bool = False) -> AsyncIterator[Reader]:
        """One consistent view, which holds no lock. Never open one inside a write.

        `Work` says what `patient` and `keyed` mean.
        """
        work = Work(False, _BETWEEN_KEY_CHANGES if patient else (), patient=patient, keyed=keyed)
        async with self._database.transaction(self.id, work) as connection:
            yield Reader(connection, self.id, self.schema, self._pseudonym_key)

    def transaction(
        self, *locks: Lock, patient: bool = False, restoring: bool = False
    ) -> AbstractAsyncContextManager[Transaction]:
        """Unguarded, so for operational tables alone: it could fork a chain or pass a freeze."""
        return self._begin(Work(True, locks, patient, keyed=not patient, restoring=restoring))

    @asynccontextmanager
    async def _begin(self, work: Work) -> AsyncIterator[Transaction]:
        async with self._database.transaction(self.id, work) as connection:
            yield Transaction(connection, self.id, self.schema, self._pseudonym_key)

    async def scrub(self) -> None:
        """Call this after erasing, once the transaction has ended."""
        await self._database.scrub()


class Company(LearningStore):
    """A company whose key is known, and which can therefore be written to through the guards."""

    def __init__(
        self,
        database: Database,
        company_id: str,
        schema: Schema,
        key: bytes,
        settings: Settings,
        watchers: Sequence[Watcher],
    ) -> None:
        super().__init__(database, company_id, schema)
        self._settings = settings
        self._watchers = watchers
        self._key = key
        self._person_key = derive_key(key, "tombstones")
        self._pseudonym_key = derive_key(key, "pseudonyms")
        self._account_id: str | None = None
        # One for each rule. Any mix of rules would be a statement of its own to plan and keep.
        self._convoys: defaultdict[CodeType, Convoy] = defaultdict(
            lambda: Convoy(lambda: self._begin(_KEYED_WRITE))
        )
        self.max_stored_bytes = settings.company_quota_bytes

    def through_login(self, account_id: str) -> "Company":
        """The same store, whose writes record this account beside their credential."""
        company = copy.copy(self)
        company._account_id = account_id
        return company

    def under(self, terms: Terms) -> "Company":
        """The same store, with the quota of these terms. They are read with each request's key."""
        if terms.max_stored_bytes is None:
            return self
        company = copy.copy(self)
        company.max_stored_bytes = terms.max_stored_bytes
        return company

    def derive_key(self, purpose: str) -> bytes:
        return derive_key(self._key, purpose)

    def encrypt(self, secret: str, *, bound_to: str) -> bytes:
        """For a secret that the service must use again. It opens only for the same `bound_to`."""
        return encrypt(self.derive_key("stored-secrets"), secret.encode(), bound_to=bound_to)

    def decrypt(self, encrypted: bytes, *, bound_to: str) -> str:
        secret = decrypt(self.derive_key("stored-secrets"), encrypted, bound_to=bound_to)
        if secret is None:
            raise StorageInconsistency("a stored secret does not open with the company's key")
        return secret.decode()

    def person_hash(self, person: Person) -> str:
        """What their tombstone holds. Keyed, so that names cannot be tried against it."""
        name = encode([person.project_id, person.user_id])
        return hmac.digest(self._person_key, name, "sha256").hex()

    async def has_forgotten(self, reader: Reader, person: Person) -> bool:
        """In the person's project, or in all. `write` asks this itself; `write_alone` cannot."""
        hashes = map(self.person_hash, {person, Person(person.user_id)})
        return await is_forgotten(reader, *hashes)

    @asynccontextmanager
    async def write(
        self, credential_id: str | None, *chains: Chain, **terms: Unpack[WriteTerms]
    ) -> AsyncIterator[Write]:
        """One transaction on these chains, committed when the block ends."""
        async with self._writing(self._intent(credential_id, chains, terms)) as write:
            yield write
        await self._committed(write)

    async def write_by(
        self,
        rule: Callable[[Write], Awaitable[T]],
        credential_id: str | None,
        *chains: Chain,
        **terms: Unpack[WriteTerms],
    ) -> T:
        """As `write`, for a frequent one, which may share a transaction with others of its rule.

        The rule waits for nothing but its `Write` and changes nothing else, since it may run twice.
        """
        intent = self._intent(credential_id, chains, terms)

        async def alone() -> Done:
            async with self._writing(intent) as write:
                return Done(write, await rule(write))

        done = await self._convoys[rule.__code__].write(Member(intent, rule), alone)
        await self._committed(done.write)
        return cast("T", done.result)

    def _intent(
        self, credential_id: str | None, chains: Sequence[Chain], terms: WriteTerms
    ) -> Intent:
        learner, author = terms.get("learner"), terms.get("author")
        if learner is None and chains and chains[0] != COMPANY_CHAIN:
            learner = chains[0].learner
        owners = [*(chain.learner for chain in chains), *filter(None, [learner])]
        people = {Person(user, project or None) for project, _, user in owners if user}
        people.update(terms.get("about", ()))
        return Intent(
            credential_id,
            self._account_id,
            chains,
            sorted({*(f"chain {chain.key}" for chain in chains), *terms.get("locks", ())}),
            learner,
            list(map(self.person_hash, people | {Person(user) for user, _ in people})),
            self.person_hash(Person(author)) if author else None,
            self.max_stored_bytes if credential_id else None,
        )

    @asynccontextmanager
    async def _writing(self, intent: Intent) -> AsyncIterator[Write]:
        # All locks at once and in one order: taken as they are needed, they would deadlock.
        locks = (Lock(GATE, shared=True), *map(Lock, intent.locks))
        async with self._begin(_KEYED_WRITE._replace(locks=locks)) as transaction:
            (preflight,) = await preflights_in_company(transaction, intent.concerns)
            write = intent.admitted(transaction, preflight)
            yield write
            await write.finish()

    @asynccontextmanager
    async def write_alone(
        self, credential_id: str | None, *, within_quota: bool = False
    ) -> AsyncIterator[Write]:
        """One transaction on any chains, while the company's other writers wait."""
        quota = self.max_stored_bytes if within_quota else None
        async with self.transaction(Lock(GATE), patient=True) as transaction:
            (preflight,) = await preflights_in_company(transaction, Concerns(quota=quota))
            write = Write(
                transaction, credential_id, preflight, chains=None, account_id=self._account_id
            )
            yield write
            await write.finish()
        await self._committed(write)

    async def _committed(self, write: Write) -> None:
        for watcher in self._watchers:
            watcher(self.id, write.written)
        if write.entries_with_facts:
            for hook in self.schema.declared(AfterCommit):
                await hook.run(self._settings, self, write.entries_with_facts)
