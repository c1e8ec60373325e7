from app.learners import admin_routes, freeze_routes, routes
from app.learners.tables import CHANGES, LATE_VERDICTS
from app.store.documents import DOCUMENTS
from app.store.freeze_history import EARLIER_FREEZES
from app.store.sessions import SESSIONS
from app.web.feature import Feature

LEARNERS = Feature(
    routers=[routes.router, admin_routes.router, freeze_routes.router],
    tables=[SESSIONS, DOCUMENTS, CHANGES, LATE_VERDICTS, EARLIER_FREEZES],
)
