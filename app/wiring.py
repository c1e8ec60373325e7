"""The one list of features, and so of routes and declarations."""

from app.activity.feature import ACTIVITY
from app.audit.feature import AUDIT
from app.catalog.feature import CATALOG
from app.companies.feature import COMPANIES
from app.conversations.feature import CONVERSATIONS
from app.erasure.feature import ERASURE
from app.experiences.feature import EXPERIENCES
from app.identity.feature import IDENTITY
from app.images.feature import IMAGES
from app.incidents.feature import INCIDENTS
from app.learners.feature import LEARNERS
from app.notes.feature import NOTES
from app.procedures.feature import PROCEDURES
from app.recall.feature import RECALL
from app.records.kind import Kind
from app.records.record_type import resource_type
from app.records.tables import RECORD_COUNTS, RECORD_TERMS
from app.registry.feature import REGISTRY
from app.retention.feature import RETENTION
from app.snapshots.feature import SNAPSHOTS
from app.sso.feature import SSO
from app.store.declaring import schema_of
from app.tools.feature import TOOLS
from app.values.feature import VALUES
from app.web import health
from app.webhooks.feature import WEBHOOKS

# Routes are matched in this order, so the busiest come first.
FEATURES = (
    CATALOG,
    EXPERIENCES,
    PROCEDURES,
    TOOLS,
    VALUES,
    LEARNERS,
    NOTES,
    RECALL,
    CONVERSATIONS,
    REGISTRY,
    IDENTITY,
    SSO,
    ERASURE,
    RETENTION,
    AUDIT,
    ACTIVITY,
    WEBHOOKS,
    IMAGES,
    SNAPSHOTS,
    COMPANIES,
    INCIDENTS,
)

_DECLARED = [each for feature in FEATURES for each in feature.declares]
_RESOURCE = resource_type(each for each in _DECLARED if isinstance(each, Kind))
DECLARATIONS = [_RESOURCE, RECORD_TERMS, RECORD_COUNTS, *_DECLARED]
SCHEMA = schema_of(DECLARATIONS)
ROUTES = [
    *(route for feature in FEATURES for router in feature.routers for route in router.routes),
    *health.router.routes,
]
BACKGROUND = [task for feature in FEATURES for task in feature.background]
