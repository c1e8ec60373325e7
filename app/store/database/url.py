"""Chooses the database that the settings name."""

from pathlib import Path
from urllib.parse import unquote

from app.core.data_dir import make_private_directory
from app.core.errors import SetupError
from app.core.settings import Settings
from app.store.database.base import Database
from app.store.database.postgres import PostgresDatabase
from app.store.database.postgres_url import read_postgres_url
from app.store.database.sqlite import SqliteDatabase

SQLITE_FILE = "ledger.sqlite3"


def choose_database(settings: Settings) -> Database:
    if settings.database_url is None:
        make_private_directory(settings.data_dir)
        return SqliteDatabase(settings.data_dir / SQLITE_FILE, settings)
    match settings.database_url.get_secret_value().partition("://"):
        case ("postgres" | "postgresql" | "postgresql+asyncpg", "://", rest):
            return PostgresDatabase(read_postgres_url(f"postgresql://{rest}"), settings)
        case ("sqlite" | "sqlite+aiosqlite", "://", rest) if rest.startswith("/") and rest != "/":
            return SqliteDatabase(Path(unquote(rest[1:])), settings)
        case ("memory", "://", ""):
            return SqliteDatabase(None, settings)
    raise SetupError(
        "LEDGER_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME, "
        "sqlite:///PATH or memory://"
    )
