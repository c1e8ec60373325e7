"""`serve`: the HTTP service."""

import asyncio
import os
import socket
from typing import Annotated, Any

import typer

from app.cli.common import tell
from app.core.errors import SetupError
from app.core.settings import load_settings

# Requests under way get this long to finish after SIGTERM.
_DRAIN_SECONDS = 8


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="How many processes serve.")] = 1,
    demo: Annotated[
        bool, typer.Option("--demo", help="Fill a company named demo, and print a key for it.")
    ] = False,
) -> None:
    """Migrate the database if needed, then serve the API."""
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    from app.main import create_served_app
    from app.store import Store
    from app.wiring import SCHEMA

    settings = load_settings()
    listener = _listen(host, port)
    url = _url_of(listener)
    options: dict[str, Any] = {
        "factory": True,
        "log_config": None,
        "access_log": False,
        "server_header": False,
        "ws": "none",
        "proxy_headers": bool(settings.trusted_proxies),
        "forwarded_allow_ips": settings.trusted_proxies,
        "timeout_graceful_shutdown": _DRAIN_SECONDS,
    }
    store = Store(settings, SCHEMA)
    if workers > 1 and not store.durable:
        raise SetupError("memory:// lives in one process, so it cannot serve several --workers")
    alone = uvicorn.Config(lambda: create_served_app(store), **options)

    async def start() -> None:
        async with store:
            if demo:
                from app.demo.company import open_demo

                print(await open_demo(settings, store, url), flush=True)
            tell(f"Learning Ledger is serving on {url}")
            if workers == 1:
                await uvicorn.Server(alone).serve([listener])

    with asyncio.Runner(loop_factory=alone.get_loop_factory()) as runner:
        runner.run(start())
    if workers > 1:
        several = uvicorn.Config("app.main:create_served_app", workers=workers, **options)
        Multiprocess(several, [listener]).run()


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
