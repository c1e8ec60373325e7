from app.store.documents import DOCUMENTS
from app.store.sessions import SESSIONS
from app.web.feature import Feature

LEARNERS = Feature(tables=[SESSIONS, DOCUMENTS])
