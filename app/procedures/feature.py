from app.web.feature import Feature

PROCEDURES = Feature()
