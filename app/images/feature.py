from app.images.before_reply import secure_before_reply
from app.images.keeping import FOLDER_CLAIMS
from app.images.routes import router
from app.store.company import AfterCommit
from app.web.feature import Feature

IMAGES = Feature(routers=[router], declares=[FOLDER_CLAIMS, AfterCommit(secure_before_reply)])
