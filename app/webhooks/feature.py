from app.store import RecordType
from app.web.feature import Feature
from app.webhooks import routes, tables
from app.webhooks.dispatching import keep_delivering

WEBHOOKS = Feature(
    routers=[routes.router],
    declares=[RecordType(tables.WEBHOOKS, ref="id"), tables.PROGRESS],
    background=[keep_delivering],
)
