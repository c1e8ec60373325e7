from app.companies import operator_routes, routes
from app.web.feature import Feature

COMPANIES = Feature(routers=[routes.router, operator_routes.router])
