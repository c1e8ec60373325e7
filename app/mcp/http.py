"""Streamable HTTP. Each request gets a server of its own, so any replica can answer any request."""

import json
import re
import uuid

import httpx
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import ASGIApp, Message, Receive, Send

from app.core.logs import request_id
from app.mcp.memory import Memory
from app.mcp.server import instructions_for, memory_server
from app.web.authentication import OUTER_REQUEST_ID
from app.web.routing import Call
from learning_ledger import AsyncLedger

# The answers that carry the instructions, before the protocol's revision of 2026 and since.
_GREETINGS = ("initialize", "server/discover")
_SESSION_HEADER = "mcp-session-id"
_ISSUED = re.compile("mcp-[0-9a-f]{32}")


async def answer(
    call: Call, send: Send, message: object, token: str, project_id: str, agent_id: str
) -> None:
    """The tools call the API with the caller's key, in this process, and meet all its checks."""
    method = message.get("method") if isinstance(message, dict) else None
    if method == "initialize":
        session_id = f"mcp-{uuid.uuid4().hex}"
        send = _naming(session_id, send)
    else:
        session_id = _session_of(call)
    transport = httpx.ASGITransport(_under_this_request(call.app))
    async with httpx.AsyncClient(transport=transport, base_url="http://service") as http:
        ledger = AsyncLedger(token=token, retries=0, http_client=http)
        memory = Memory(ledger, project_id, agent_id, session_id)
        greets = method in _GREETINGS
        server = memory_server(memory, await instructions_for(memory) if greets else None)
        # Its one middleware makes spans, which would hold the text of errors.
        server.middleware.clear()
        manager = StreamableHTTPSessionManager(server, stateless=True, json_response=True)
        async with manager.run():
            await manager.handle_request(call.scope, _replaying(message, call.receive), send)


def _session_of(call: Call) -> str:
    """The protocol's revision of 2026 has no sessions. All that a key does then counts as one."""
    echoed = call.headers.get(_SESSION_HEADER, "")
    return echoed if _ISSUED.fullmatch(echoed) else f"mcp-key-{call.caller.actor.credential_id}"


def _naming(session_id: str, send: Send) -> Send:
    """The client repeats the name in each request. No replica has to remember it."""

    async def with_header(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [
                *message["headers"],
                (_SESSION_HEADER.encode(), session_id.encode()),
            ]
        await send(message)

    return with_header


def _under_this_request(app: ASGIApp) -> ASGIApp:
    outer = {OUTER_REQUEST_ID: request_id.get()}
    return lambda scope, receive, send: app({**scope, **outer}, receive, send)


def _replaying(message: object, receive: Receive) -> Receive:
    """Gives the body that was already read, and then whatever else happens to the connection."""
    unread: list[Message] = [{"type": "http.request", "body": json.dumps(message).encode()}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
