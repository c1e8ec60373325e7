"""The guarded store: reading, the one write path, forgetting and verifying. It knows no kind."""

from app.store.chains import COMPANY_CHAIN, Chain, Learner
from app.store.company import Company, Person
from app.store.database.base import Lock
from app.store.database.bulk import Columns
from app.store.database.statement import COMPANY, LIMIT, Dialect, OneOf, Statement, Step, Values
from app.store.declarations import (
    UNSEALED,
    Chained,
    Derived,
    Edit,
    Operational,
    Seal,
    Table,
    Totals,
    index,
)
from app.store.schema import Schema
from app.store.store import Store
from app.store.transaction import Reader
from app.store.write import Write

__all__ = [
    "COMPANY",
    "COMPANY_CHAIN",
    "LIMIT",
    "UNSEALED",
    "Chain",
    "Chained",
    "Columns",
    "Company",
    "Derived",
    "Dialect",
    "Edit",
    "Learner",
    "Lock",
    "OneOf",
    "Operational",
    "Person",
    "Reader",
    "Schema",
    "Seal",
    "Statement",
    "Step",
    "Store",
    "Table",
    "Totals",
    "Values",
    "Write",
    "index",
]
