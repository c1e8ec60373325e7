from app.identity import login_routes, routes
from app.identity.forgetting import export_identities, forget_identities
from app.identity.tables import ACCOUNTS, CREDENTIALS, LISTED_KEYS, LOCKOUTS, LOGIN_SESSIONS
from app.web.feature import Feature

IDENTITY = Feature(
    routers=[routes.router, login_routes.router],
    tables=[CREDENTIALS, LISTED_KEYS, ACCOUNTS, LOGIN_SESSIONS, LOCKOUTS],
    forget_hooks=[forget_identities],
    export_hooks=[export_identities],
)
