from app.identity.routes import router
from app.identity.tables import CREDENTIALS
from app.web.feature import Feature

IDENTITY = Feature(routers=[router], tables=[CREDENTIALS])
