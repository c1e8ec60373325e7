from app.retention import hold_routes, routes
from app.retention.heartbeat import keep_applying_rules
from app.retention.tables import CUTOFFS, RULES, TALLY
from app.store import RecordType
from app.web.feature import Feature

RETENTION = Feature(
    routers=[routes.router, hold_routes.router],
    declares=[RecordType(RULES, ref="id", written_at="set_at"), RecordType(CUTOFFS), TALLY],
    background=[keep_applying_rules],
)
