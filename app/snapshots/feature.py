from app.web.feature import Feature

SNAPSHOTS = Feature()
