"""What the commands share. The service is imported late, so that clients start fast."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from app.core.digest import encode
from app.core.errors import SetupError
from app.core.settings import load_settings
from app.core.text import printable

if TYPE_CHECKING:
    from app.store import Store

T = TypeVar("T")

CompanyArgument = Annotated[str, typer.Argument(metavar="COMPANY", help="The company's id.")]


def local_store() -> "Store":
    """The configured store, not yet open."""
    settings = load_settings()

    from app.store import Store
    from app.wiring import SCHEMA

    store = Store(settings, SCHEMA)
    if not store.durable:
        raise SetupError("memory:// ends with the process, so it is of use to `serve --demo` only")
    return store


def with_store(task: Callable[["Store"], Awaitable[T]]) -> T:
    """Runs a task on the configured database, which is migrated first if it needs to be."""

    async def run() -> T:
        async with local_store() as store:
            return await task(store)

    return asyncio.run(run())


def print_json(value: object) -> None:
    """One line of JSON on standard output, in which nothing can command a terminal."""
    text = encode(value).decode()
    if not text.isprintable():
        text = "".join(each if each.isprintable() else _json_escape(each) for each in text)
    sys.stdout.buffer.write(text.encode() + b"\n")
    sys.stdout.flush()


def tell(message: str) -> None:
    """A line of progress or advice on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def _json_escape(character: str) -> str:
    return json.dumps(character)[1:-1]
