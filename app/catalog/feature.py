from app.catalog import procedure_routes, routes
from app.web.feature import Feature

CATALOG = Feature(routers=[routes.router, procedure_routes.router])
