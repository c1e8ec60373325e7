from app.tools.kinds import ARTIFACT, EXECUTOR
from app.tools.routes import router
from app.web.feature import Feature

TOOLS = Feature(routers=[router], kinds=[EXECUTOR, ARTIFACT])
