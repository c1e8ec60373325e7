"""Which service secret a database was set up with, and changing it."""

import sqlalchemy as sa

from app.core.errors import SetupError
from app.core.secret import ServiceSecret
from app.store.database import migrations
from app.store.database.statement import Statement
from app.store.tables.own import COMPANIES, SERVICE

_NAME = "secret_fingerprint"
_FINGERPRINT = sa.select(SERVICE.c.value).filter_by(name=_NAME)

FINGERPRINT = Statement(_FINGERPRINT)


def require_same_secret(connection: sa.Connection, secret: ServiceSecret) -> None:
    known = connection.scalar(_FINGERPRINT)
    if known is None:
        connection.execute(sa.insert(SERVICE).values(name=_NAME, value=secret.fingerprint))
    elif known != secret.fingerprint:
        raise wrong_secret(secret)


def wrong_secret(secret: ServiceSecret) -> SetupError:
    return SetupError(
        f"wrong secret: this database was set up with another one than {secret.source}; "
        "set LEDGER_SECRET_KEY to the original"
    )


def rewrap_keys(connection: sa.Connection, old: ServiceSecret, new: ServiceSecret) -> int:
    """Moves the database to the new secret unless it is there, and counts the keys that moved."""
    migrations.upgrade(connection)
    if connection.scalar(_FINGERPRINT) == new.fingerprint:
        return 0
    require_same_secret(connection, old)
    if connection.dialect.name == "postgresql":
        # Or a company that is being added would keep a key that only the old secret opens.
        connection.exec_driver_sql(f"LOCK TABLE {COMPANIES.name} IN EXCLUSIVE MODE")
    companies = connection.execute(sa.select(COMPANIES.c.company_id, COMPANIES.c.wrapped_key)).all()
    for company_id, wrapped_key in companies:
        key = old.unwrap(company_id, wrapped_key)
        if key is None:
            raise SetupError(f"the key of the company {company_id!r} is damaged; nothing changed")
        of_company = sa.update(COMPANIES.sql).filter_by(company_id=company_id)
        connection.execute(of_company.values(wrapped_key=new.wrap(company_id, key)))
    connection.execute(sa.update(SERVICE).filter_by(name=_NAME).values(value=new.fingerprint))
    return len(companies)
