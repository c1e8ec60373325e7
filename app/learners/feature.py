from app.learners import admin_routes, freeze_routes, routes
from app.learners.tables import CHANGES
from app.store.documents import DOCUMENTS
from app.store.sessions import SESSIONS
from app.web.feature import Feature

LEARNERS = Feature(
    routers=[routes.router, admin_routes.router, freeze_routes.router],
    tables=[SESSIONS, DOCUMENTS, CHANGES],
)
