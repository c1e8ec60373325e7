from app.web.feature import Feature

CONVERSATIONS = Feature()
