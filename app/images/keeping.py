"""Which database may write in a company's folder: its keeper, and no copy of it.

A copy has the company's key, and so finds the same folder. The keeper is told from it by a token
that no image holds. A database's own backup does hold that, but has another name or a lower
serial, since the keeper counts its writes both in the database and in the folder.
"""

import secrets
from typing import NamedTuple

import sqlalchemy as sa

from app.core.errors import RecordNotFound, SetupError
from app.core.marks import Ref
from app.core.settings import Settings
from app.images.folder import Folder, Keeper
from app.store import Company, Operational, Reader, Statement, Step, Write
from app.store.tables.own import COMPANIES


class Claim(NamedTuple):
    token: Ref | None
    """None in a database that was restored as a copy."""
    serial: int


FOLDER_CLAIMS = Operational("folder_claims", Claim, key=(), in_images=False)

_PUT_CLAIM = FOLDER_CLAIMS.inserting(
    lambda insert: insert.on_conflict_do_update(
        index_elements=["company_id"],
        set_={name: insert.excluded[name] for name in FOLDER_CLAIMS.columns},
    )
)
_DATABASE_NAME = Statement(
    lambda dialect: (
        sa.select(sa.func.current_database())
        if dialect == "postgresql"
        else sa.select(sa.column("file"))
        .select_from(sa.table("pragma_database_list"))
        .where(sa.column("name") == "main")
    )
)


class NotKeeper(SetupError):
    """A database that is not known to be a copy found its folder kept by another."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(
            f"{folder.path} is kept by another database, or by a later state of this one, as "
            "after a restore or a move; nothing is written there until `tombstones apply` has "
            "run with --take-over, or with --copy if this is not the company's real database"
        )


async def kept_folder(settings: Settings, company: Company) -> Folder | None:
    """None if there is no image directory, or the database is a copy."""
    if settings.image_dir is None:
        return None
    folder = Folder(settings.image_dir, company)
    # The file first: the database moves on before it does.
    keeper = folder.read_keeper()
    async with company.read() as reader:
        claim = await reader.row(FOLDER_CLAIMS)
        if claim and claim.token is None:
            return None
        await require_keeper(reader, folder, keeper)
    return folder


async def require_keeper(reader: Reader, folder: Folder, keeper: Keeper | None) -> None:
    """The `keeper` was read before the reader began. A folder that has none may be claimed."""
    if await reader.row(COMPANIES) is None:
        raise RecordNotFound(f"the company {reader.company_id!r} was deleted meanwhile")
    claim = await reader.row(FOLDER_CLAIMS)
    if keeper is None:
        keeps = claim is None or claim.token is not None
    else:
        keeps = (
            claim is not None
            and claim.token == keeper.token
            and claim.serial >= keeper.serial
            and await _database_name(reader) == keeper.database
        )
    if not keeps:
        raise NotKeeper(folder)


async def count_write(
    settings: Settings, company: Company, folder: Folder, keeper: Keeper | None
) -> None:
    """Call this while holding the tombstone file. With no `keeper`, it claims the folder."""
    token, serial = (keeper.token, keeper.serial + 1) if keeper else (secrets.token_hex(16), 1)
    async with company.transaction() as transaction:
        await transaction.apply(_put(Claim(token, serial)))
        database, address = await _database_name(transaction), _address(settings, transaction)
    await folder.write_keeper(
        Keeper(token=token, serial=serial, database=database, address=address)
    )


async def stands_in_for_keeper(settings: Settings, reader: Reader, folder: Folder) -> bool:
    """Whether a restored database is where the folder's keeper was, or the folder is unused."""
    if keeper := folder.read_keeper():
        place = (await _database_name(reader), _address(settings, reader))
        return place == (keeper.database, keeper.address)
    return not folder.tombstone_file.exists()


async def become_copy(write: Write) -> None:
    await write.apply(_put(Claim(None, 0)))


def _put(claim: Claim) -> Step:
    return Step(_PUT_CLAIM, [FOLDER_CLAIMS.params(claim)])


async def _database_name(reader: Reader) -> str:
    """As the database itself gives it, so that replicas agree whatever their URLs."""
    ((name,),) = await reader.fetch(_DATABASE_NAME)
    return str(name)


def _address(settings: Settings, reader: Reader) -> str:
    """The server, without the password that a rebuilt one may not share. SQLite has none."""
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    server = url.partition("://")[2].rpartition("@")[2] if url.startswith("postgres") else ""
    return reader.pseudonym(f"address|{server}".encode())
