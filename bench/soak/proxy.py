"""A TCP proxy between the servers and PostgreSQL, for cutting connections."""

import asyncio
from contextlib import suppress


class Proxy:
    def __init__(self, database_port: int) -> None:
        self._database_port = database_port
        self._ends: set[asyncio.StreamWriter] = set()
        self._links: list[asyncio.Task[None]] = []
        self._commits_to_cut = 0
        self._commits_cut = asyncio.Event()

    async def __aenter__(self) -> "Proxy":
        self._listener = await asyncio.start_server(self._link, "127.0.0.1", 0)
        self.port: int = self._listener.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_: object) -> None:
        self._listener.close()
        self.cut_all()
        await asyncio.gather(*self._links)

    def cut_all(self) -> None:
        for end in list(self._ends):
            end.transport.abort()

    async def cut_commits(self, count: int) -> None:
        """The next commits reach the database, and the server never hears how they ended."""
        self._commits_cut.clear()
        self._commits_to_cut = count
        await self._commits_cut.wait()

    async def _link(self, asked: asyncio.StreamReader, server: asyncio.StreamWriter) -> None:
        self._links.append(asyncio.current_task())
        try:
            answered, database = await asyncio.open_connection("127.0.0.1", self._database_port)
        except OSError:
            server.close()
            return
        self._ends |= {server, database}
        await asyncio.gather(self._relay(asked, database), self._relay(answered, server))
        self._ends -= {server, database}

    async def _relay(self, source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while (data := await source.read(1 << 16)) and not target.is_closing():
                target.write(data)
                if self._commits_to_cut and data.startswith(b"Q\0\0\0\x0bCOMMIT"):
                    self._commits_to_cut -= 1
                    if not self._commits_to_cut:
                        self._commits_cut.set()
                    break
        target.close()
