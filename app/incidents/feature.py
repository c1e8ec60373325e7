from app.incidents.routes import router
from app.web.feature import Feature

INCIDENTS = Feature(routers=[router])
