from app.identity import login_routes, routes
from app.identity.forgetting import export_identities, forget_identities
from app.identity.tables import ACCOUNTS, CREDENTIALS, LISTED_KEYS, LOCKOUTS, LOGIN_SESSIONS
from app.store import RecordType
from app.web.feature import Feature

# A person's accounts are found through their keys, so one rule forgets and exports both.
CREDENTIAL = RecordType(
    CREDENTIALS, ref="id", forget_elsewhere=forget_identities, export_elsewhere=export_identities
)
ACCOUNT = RecordType(ACCOUNTS, ref="id", refers_to=[CREDENTIALS])

IDENTITY = Feature(
    routers=[routes.router, login_routes.router],
    declares=[CREDENTIAL, LISTED_KEYS, ACCOUNT, LOGIN_SESSIONS, LOCKOUTS],
)
