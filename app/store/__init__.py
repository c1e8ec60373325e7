"""The guarded store: reading, the one write path, forgetting and verifying. It names no feature."""

from app.store.chains import COMPANY_CHAIN, Chain, Learner, Person
from app.store.company import Company
from app.store.database.bulk import Columns
from app.store.database.statement import (
    COMPANY,
    INTEGER,
    LIMIT,
    TEXT,
    Dialect,
    Joined,
    OneOf,
    Statement,
    Step,
    Values,
    array_of,
)
from app.store.outcomes import Exported, Forgetting, Redacted, Retained, Rewritten
from app.store.record_type import Alter, HoldOn, Place, RecordType, Retention, Rewriting
from app.store.store import Store
from app.store.tables.declarations import (
    UNANCHORED,
    Anchor,
    Chained,
    Derived,
    Edit,
    Feed,
    Operational,
    Table,
    Totals,
    index,
)
from app.store.tables.schema import Schema
from app.store.transaction import Reader, Transaction
from app.store.write import Write, Written
