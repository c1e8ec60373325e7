from app.web.feature import Feature

EXPERIENCES = Feature()
