from app.activity import routes, tables
from app.activity.indexer import keep_indexing
from app.web.feature import Feature

ACTIVITY = Feature(
    routers=[routes.router],
    declares=[tables.EVENTS, tables.TIME_BOUNDS, tables.PROGRESS],
    background=[keep_indexing],
)
