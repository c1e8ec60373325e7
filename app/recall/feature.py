from app.recall.routes import router
from app.search.meaning.sense import keep_filling
from app.search.tables import INDEX
from app.search.vector_tables import PROGRESS, VECTORS
from app.web.feature import Feature

RECALL = Feature(routers=[router], declares=[*INDEX, VECTORS, PROGRESS], background=[keep_filling])
