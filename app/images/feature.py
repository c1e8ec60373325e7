from app.images.recording import record_before_reply
from app.images.routes import router
from app.web.feature import Feature

IMAGES = Feature(routers=[router], commit_hooks=[record_before_reply])
