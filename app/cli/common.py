"""What the commands share. The service is imported late, so that clients start fast."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from app.core.errors import SetupError, explaining
from app.core.text import printable

if TYPE_CHECKING:
    from app.store import Store

T = TypeVar("T")

CompanyArgument = Annotated[str, typer.Argument(metavar="COMPANY", help="The company's id.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


def local_store() -> "Store":
    """The configured store, not yet open."""
    from app.core.settings import load_settings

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


def with_store_as_it_is(task: Callable[["Store"], Awaitable[T]]) -> T:
    """Runs a task on the configured database, with no migration and no check of the secret."""

    async def run() -> T:
        store = local_store()
        await store.connect()
        try:
            return await task(store)
        finally:
            await store.close()

    return asyncio.run(run())


def read_file(path: Path, what: str, most_bytes: int, *, limit: str) -> bytes:
    """`limit` is `most_bytes` as a refusal words it."""
    with explaining(f"read the {what} {path}"), path.open("rb") as file:
        saved = file.read(most_bytes + 1)
    if len(saved) > most_bytes:
        raise SetupError(f"{path} is not a {what}: it has over {limit}")
    return saved


def print_json(value: object) -> None:
    """One line of JSON on standard output, in which nothing can command a terminal."""
    from app.core.digest import encode

    text = encode(value).decode()
    if not text.isprintable():
        text = "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)
    sys.stdout.buffer.write(text.encode() + b"\n")
    sys.stdout.flush()


def tell(message: str) -> None:
    """A line of progress or advice on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def confirm(question: str) -> None:
    """Ends the command, unless someone at a terminal answers yes."""
    if not sys.stdin.isatty():
        raise SetupError("there is no terminal to ask on; pass --yes to go ahead")
    if not typer.confirm(printable(question), err=True):
        tell("Nothing was changed.")
        raise typer.Exit(1)


def require_name(value: str, what: str) -> str:
    """As in `app.core.types`, whose import would double the time of --help and of completion."""
    from app.core import types

    return types.require_name(value, what)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
