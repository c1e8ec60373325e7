from app.catalog.routes import router
from app.web.feature import Feature

CATALOG = Feature(routers=[router])
