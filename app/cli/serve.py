"""`serve`: the HTTP service."""

import asyncio
import os
import signal
import socket
import tempfile
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.common import tell
from app.core.errors import SetupError
from app.core.logs import log_as_json

if TYPE_CHECKING:
    import uvicorn

    from app.core.settings import Settings

# Requests under way get this long to finish after SIGTERM.
_DRAIN_SECONDS = 8
# A worker that stays silent for so long is replaced. A busy machine must not look like that.
_WORKER_SILENCE_SECONDS = 30


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="How many processes serve.")] = 1,
    demo: Annotated[
        bool, typer.Option("--demo", help="Fill a company named demo, and print a key for it.")
    ] = False,
) -> None:
    """Migrate the database if needed, then serve the API."""
    from app.core.settings import load_settings

    settings = load_settings()
    listener = _listen(host, port)
    url = _url_of(listener)

    import uvicorn

    from app.main import create_served_app
    from app.search.meaning.loading import load_model
    from app.store import Store
    from app.wiring import SCHEMA

    store = Store(settings, SCHEMA)
    if workers > 1 and not store.durable:
        raise SetupError("memory:// lives in one process, so it cannot serve several --workers")
    if settings.embedding_model:
        load_model(settings.embedding_model)
    alone = uvicorn.Config(lambda: create_served_app(store), **_server_options(settings))

    async def start() -> None:
        async with store:
            if demo:
                from app.demo.company import open_demo

                print(await open_demo(settings, store, url), flush=True)
            tell(f"Learning Ledger is serving on {url}")
            if workers == 1:
                await _serve_alone(uvicorn.Server(alone), listener)

    with asyncio.Runner(loop_factory=alone.get_loop_factory()) as runner:
        runner.run(start())
    if workers > 1:
        load_model.cache_clear()  # Each worker loads its own.
        _supervise(workers, settings, listener)


def _server_options(settings: "Settings") -> dict[str, Any]:
    from app.web.connections import LimitedConnection

    return {
        "factory": True,
        "http": partial(LimitedConnection, head_seconds=settings.body_timeout_millis / 1000),
        "log_config": None,
        "access_log": False,
        "server_header": False,
        "ws": "none",
        "proxy_headers": bool(settings.trusted_proxies),
        "forwarded_allow_ips": settings.trusted_proxies,
        "timeout_graceful_shutdown": _DRAIN_SECONDS,
        "timeout_worker_healthcheck": _WORKER_SILENCE_SECONDS,
    }


async def _serve_alone(server: "uvicorn.Server", listener: socket.socket) -> None:
    # Uvicorn raises the signal again once it has drained. Under the default handlers, that would
    # end the process as a failure, and before the store is closed.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    await server.serve([listener])


def _supervise(workers: int, settings: "Settings", listener: socket.socket) -> None:
    from uvicorn.config import STARTUP_FAILURE, Config
    from uvicorn.supervisors import Multiprocess

    from app.web.metrics import SHARED_DIRECTORY

    log_as_json(settings.log_level)
    config = Config("app.main:create_served_app", workers=workers, **_server_options(settings))
    supervisor = Multiprocess(config, [listener])
    with ExitStack() as stack:
        if settings.metrics_token is not None:
            counts = tempfile.TemporaryDirectory(prefix="learning-ledger-metrics-")
            os.environ[SHARED_DIRECTORY] = stack.enter_context(counts)
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise SetupError("a worker failed to start; the log above says why")


def _listen(host: str, port: int) -> socket.socket:
    """Taking the port comes first, so that a taken one is found before anything is written."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as failure:
        code = getattr(failure, "errno", None) or 0
        reason = os.strerror(code) if code > 0 else "the host is unknown"
        raise SetupError(
            f"cannot listen on {host} port {port}: {reason}; choose another --host or --port"
        ) from None
    # Accepted connections inherit this. Without it, each reply's body waits for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url_of(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
