from app.recall.routes import router
from app.search.tables import INDEX
from app.web.feature import Feature

RECALL = Feature(routers=[router], declares=INDEX)
