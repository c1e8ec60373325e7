from app.snapshots import routes, tables
from app.snapshots.heartbeat import keep_beating
from app.store import RecordType
from app.web.feature import Feature

SNAPSHOTS = Feature(
    routers=[routes.company_router, routes.agent_router],
    declares=[RecordType(tables.SNAPSHOTS, ref="id", written_at="created_at")],
    background=[keep_beating],
)
