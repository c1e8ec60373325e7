from app.retention import hold_routes
from app.web.feature import Feature

RETENTION = Feature(routers=[hold_routes.router])
