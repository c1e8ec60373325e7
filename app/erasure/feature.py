from app.web.feature import Feature

ERASURE = Feature()
