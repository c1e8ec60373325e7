from app.exposures.tables import EXPOSURE
from app.learners import admin_routes, freeze_routes, routes
from app.learners.freeze_history import EARLIER_FREEZE
from app.learners.recalling import RECALLED_LESSONS
from app.memory.record_types import CHANGE, DOCUMENT, SESSION
from app.memory.tables import LATE_VERDICTS
from app.web.feature import Feature

LEARNERS = Feature(
    routers=[routes.router, admin_routes.router, freeze_routes.router],
    declares=[SESSION, DOCUMENT, CHANGE, EXPOSURE, LATE_VERDICTS, EARLIER_FREEZE, RECALLED_LESSONS],
)
