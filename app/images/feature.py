from app.images.before_reply import secure_before_reply
from app.images.keeping import FOLDER_CLAIMS
from app.images.routes import router
from app.store.carried import CARRIED
from app.web.feature import Feature

IMAGES = Feature(
    routers=[router], tables=[CARRIED, FOLDER_CLAIMS], commit_hooks=[secure_before_reply]
)
