from app.memory.expiry import EXPIRIES
from app.values.expiring import keep_expiring
from app.values.recalling import RECALLED_VALUES
from app.values.routes import router
from app.values.tables import VALUE_NAMESPACES, VALUE_PREFIXES
from app.web.feature import Feature

VALUES = Feature(
    routers=[router],
    declares=[VALUE_PREFIXES, VALUE_NAMESPACES, EXPIRIES, RECALLED_VALUES],
    background=[keep_expiring],
)
