from app.tools.development.kinds import DEVELOPMENT, DEVELOPMENT_EVENT
from app.tools.development.routes import router as development_router
from app.tools.kinds import ARTIFACT, EXECUTOR
from app.tools.routes import router
from app.web.feature import Feature

TOOLS = Feature(
    routers=[router, development_router],
    declares=[EXECUTOR, ARTIFACT, DEVELOPMENT, DEVELOPMENT_EVENT],
)
