from app.web.feature import Feature

LEARNERS = Feature()
