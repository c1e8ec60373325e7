from app.registry.kinds import CONTEXT, POLICY
from app.registry.routes import router
from app.web.feature import Feature

REGISTRY = Feature(routers=[router], declares=[POLICY, CONTEXT])
