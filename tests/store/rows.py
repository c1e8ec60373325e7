"""Rows for the unguarded operations, and a way to run each in a transaction of its own."""

import uuid
from dataclasses import dataclass

from app.store import COMPANY_CHAIN, Chain, Learner
from app.store import learning_store as operations
from app.store import ledger_reads as reads
from app.store.documents import DOCUMENTS, Document, DocumentKey
from app.store.ledger import Entry, empty_head, head_after, next_row
from app.store.sessions import SESSIONS, SessionRow, chain_as, session_body

ANA = Learner("p", "a", "ana")


def following(head, row_type="fact", *, id=None, on=None, at=1):
    """The ledger row after this head. A verdict is `on` a candidate."""
    id = id or uuid.uuid4().hex
    candidate_id = id if row_type == "candidate" else on and on.id
    entry = Entry(id, row_type, "lesson", candidate_id, on and "kept", None, at, [], [], {})
    return next_row("acme", Chain.from_key(head.chain_key), head, entry)


@dataclass(frozen=True)
class Bench:
    store: operations.LearningStore

    async def read(self, operation, *arguments, **options):
        async with self.store.snapshot() as reader:
            return await operation(reader, *arguments, **options)

    async def write(self, operation, *arguments):
        async with self.store.transaction() as transaction:
            return await operation(transaction, *arguments)

    async def changes(self, step):
        """Whether the step changed a row."""
        async with self.store.transaction() as transaction:
            return await transaction.apply(step) == [1]

    async def append(self, chain, row_type="fact", **options):
        async with self.store.transaction() as transaction:
            head = await reads.head(transaction, chain.id) or empty_head(chain)
            row = following(head, row_type, **options)
            moved = head_after(head, row)
            advance = operations.advance_head(chain.id, head.seq, moved)
            head_step = advance if head.seq else operations.insert_head(moved)
            assert await transaction.apply(operations.insert_ledger_row(row), head_step) == [1, 1]
        return row

    def sealed(self, table, row, chain=COMPANY_CHAIN):
        return table.sealed(self.store.company_id, row, chain.id, 1)

    def document(self, id, owner=ANA, *, table="lessons", version=1, at=1):
        row = Document(
            *DocumentKey(owner, table, id).columns, version, at, at, "change", None, b"{}"
        )
        return self.sealed(DOCUMENTS, row, Chain.of_learner(owner))

    def session(self, id, user=ANA, *, kind="learner", version=1, at=1):
        key = (user.project_id, user.agent_id, id, user.user_id, kind)
        row = SessionRow(*key, None, at, version, session_body(["thread"], []))
        return self.sealed(SESSIONS, row, chain_as(kind, user))
