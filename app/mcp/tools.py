"""The tools that a model is offered."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from mcp import types

from app.core.capabilities import Capability
from app.core.types import Model
from app.mcp import arguments
from app.mcp.memory import Memory


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    title: str
    description: str
    takes: type[Model]
    run: Callable[[Memory, Any], Awaitable[str]]
    read_only: bool = False
    destructive: bool = False
    offered_with: frozenset[Capability] = frozenset()
    """It is listed only for a key that holds these."""

    def listing(self) -> types.Tool:
        return types.Tool(
            name=self.name,
            title=self.title,
            description=self.description,
            input_schema=self.takes.model_json_schema(),
            annotations=types.ToolAnnotations(
                read_only_hint=self.read_only,
                destructive_hint=self.destructive,
                idempotent_hint=self.read_only,
                open_world_hint=False,
            ),
        )


TOOLS = (
    Tool(
        name="memory_search",
        title="Search memory",
        description="Search the notes kept from earlier sessions. Returns whole notes with their "
        "hashes, the best first.",
        takes=arguments.Search,
        run=Memory.search,
        read_only=True,
    ),
    Tool(
        name="memory_save",
        title="Save a note",
        description="Save a note for later sessions. It replaces an existing note only when given "
        "that note's hash. The result says whether it took effect or awaits approval.",
        takes=arguments.Save,
        run=Memory.save,
        destructive=True,
    ),
    Tool(
        name="memory_patch",
        title="Patch a note",
        description="Replace one passage of a note and leave the rest. The result says whether it "
        "took effect or awaits approval.",
        takes=arguments.Patch,
        run=Memory.patch,
        destructive=True,
    ),
    Tool(
        name="memory_forget",
        title="Forget a note",
        description="Delete a note that is wrong or out of date. The result says whether it took "
        "effect or awaits approval.",
        takes=arguments.Change,
        run=Memory.forget,
        destructive=True,
    ),
    Tool(
        name="persist_memory",
        title="Take a snapshot of memory",
        description="Mark memory as it now stands, so that it can be rolled back to this point. "
        "Notes are durable without this.",
        takes=arguments.Persist,
        run=Memory.persist,
        offered_with=frozenset({"memory_checkpoint"}),
    ),
    Tool(
        name="rollback_memory",
        title="Roll memory back",
        description="Undo what this agent changed in this project's memory since a snapshot, "
        "named by either index or snapshot_id. The result says how to undo the rollback.",
        takes=arguments.Rollback,
        run=Memory.rollback,
        destructive=True,
        offered_with=frozenset({"memory_checkpoint", "memory_review"}),
    ),
)
