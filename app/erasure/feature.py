from app.erasure.routes import router
from app.erasure.tables import RECEIPTS
from app.store import RecordType
from app.web.feature import Feature

ERASURE = Feature(routers=[router], declares=[RecordType(RECEIPTS, ref="id")])
