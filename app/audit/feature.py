from app.audit.routes import router
from app.store.tree.tables import CHECKPOINTS, TREE_NODES
from app.web.feature import Feature

AUDIT = Feature(routers=[router], tables=[TREE_NODES, CHECKPOINTS])
