"""Serving over stdio. Standard output carries the protocol alone; warnings go to standard error."""

import logging
import uuid
from functools import partial

from mcp.server.stdio import stdio_server

from app.client.environment import advising
from app.core.text import printable
from app.mcp.memory import Memory
from app.mcp.server import instructions_for, memory_server
from learning_ledger import AsyncLedger
from learning_ledger.errors import LedgerError, Unauthorized

_log = logging.getLogger(__name__)


async def serve(ledger: AsyncLedger, project_id: str, agent_id: str) -> None:
    async with ledger:
        session_id = f"mcp-{uuid.uuid4().hex}"
        memory = Memory(ledger, project_id, agent_id, session_id, partial(advising, ledger.url))
        server = memory_server(memory, await instructions_for(memory, _stop_or_warn))
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())


def _stop_or_warn(failure: LedgerError) -> None:
    """A wrong key stops the server. Any other fault may pass while the session lasts."""
    if isinstance(failure, Unauthorized):
        raise failure
    _log.warning("%s", printable(failure.message))
