from app.erasure.retained import report_outside_stores, report_shared_records
from app.erasure.routes import router
from app.erasure.tables import RECEIPTS, REDACTIONS
from app.web.feature import Feature

ERASURE = Feature(
    routers=[router],
    tables=[REDACTIONS, RECEIPTS],
    forget_hooks=[report_shared_records, report_outside_stores],
)
