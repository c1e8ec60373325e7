"""The one list of features, and so of routes, kinds, tables and hooks."""

from app.audit.feature import AUDIT
from app.catalog.feature import CATALOG
from app.conversations.feature import CONVERSATIONS
from app.erasure.feature import ERASURE
from app.experiences.feature import EXPERIENCES
from app.identity.feature import IDENTITY
from app.images.feature import IMAGES
from app.learners.feature import LEARNERS
from app.notes.feature import NOTES
from app.procedures.feature import PROCEDURES
from app.registry.feature import REGISTRY
from app.snapshots.feature import SNAPSHOTS
from app.store import Schema
from app.tools.feature import TOOLS
from app.web import health

# Routes are matched in this order, so the busiest come first.
FEATURES = (
    CATALOG,
    EXPERIENCES,
    PROCEDURES,
    TOOLS,
    LEARNERS,
    NOTES,
    CONVERSATIONS,
    REGISTRY,
    IDENTITY,
    ERASURE,
    AUDIT,
    IMAGES,
    SNAPSHOTS,
)

SCHEMA = Schema(
    tables=[table for feature in FEATURES for table in feature.tables],
    kinds=[kind for feature in FEATURES for kind in feature.kinds],
    forget_hooks=[hook for feature in FEATURES for hook in feature.forget_hooks],
    export_hooks=[hook for feature in FEATURES for hook in feature.export_hooks],
    commit_hooks=[hook for feature in FEATURES for hook in feature.commit_hooks],
    keep_rules=[rule for feature in FEATURES for rule in feature.keep_rules.items()],
    schema_checks=[check for feature in FEATURES for check in feature.schema_checks],
)
ROUTES = [
    *(route for feature in FEATURES for router in feature.routers for route in router.routes),
    *health.router.routes,
]
BACKGROUND = [task for feature in FEATURES for task in feature.background]
