from app.snapshots import routes, tables
from app.snapshots.heartbeat import keep_beating
from app.web.feature import Feature

SNAPSHOTS = Feature(
    routers=[routes.company_router, routes.agent_router],
    tables=[tables.SNAPSHOTS],
    background=[keep_beating],
)
