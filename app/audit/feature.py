from app.audit.routes import router
from app.web.feature import Feature

AUDIT = Feature(routers=[router])
