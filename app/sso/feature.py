from app.identity.tables import ACCOUNTS
from app.sso import routes
from app.sso.forgetting import export_roles, forget_roles
from app.sso.tables import PROVIDERS
from app.store import RecordType
from app.web.feature import Feature

# It refers to accounts so that a forget reaches it while they still bear the person's name.
PROVIDER = RecordType(
    PROVIDERS,
    ref="id",
    refers_to=[ACCOUNTS],
    forget_elsewhere=forget_roles,
    export_elsewhere=export_roles,
)

SSO = Feature(routers=[routes.router], declares=[PROVIDER])
