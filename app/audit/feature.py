from app.web.feature import Feature

AUDIT = Feature()
