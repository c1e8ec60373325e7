from app.web.feature import Feature

NOTES = Feature()
