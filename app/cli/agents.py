"""The commands that run beside an agent: `project-id` and `mcp`."""

import asyncio
import signal
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import require_name
from app.cli.workspaces import Kind, Ref, Root, Workspace, workspace_project
from app.client.environment import from_environment
from app.core.errors import InvalidRequest, SetupError

DEFAULT_AGENT = "assistant"

commands = typer.Typer()


@commands.command("project-id")
def project_id(
    directory: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="By default, the current directory.")
    ] = None,
    kind: Kind = None,
    ref: Ref = None,
    root: Root = None,
) -> None:
    """Print a workspace's project id."""
    print(workspace_project(directory, kind, ref, root))


@commands.command()
def mcp(
    project: Annotated[
        str | None, typer.Option(metavar="ID", help="The project, in place of a workspace's.")
    ] = None,
    workspace: Workspace = None,
    kind: Kind = None,
    ref: Ref = None,
    root: Root = None,
    agent: Annotated[str, typer.Option(metavar="ID", help="The agent's id.")] = DEFAULT_AGENT,
) -> None:
    """Serve an agent's notes to an MCP client over stdio, by default for the current directory."""
    if project is None:
        project = workspace_project(workspace, kind, ref, root)
    elif (workspace, kind, ref, root) != (None,) * 4:
        raise InvalidRequest("--project cannot go with --workspace, --kind, --ref or --root")
    require_name(project, "--project")
    require_name(agent, "--agent")
    if find_spec("mcp") is None:
        raise SetupError(
            "this command needs the extra `mcp`; in the project's folder, "
            "run `scripts/setup mcp` or `pip install '.[mcp]'`"
        )

    from learning_ledger import AsyncLedger

    ledger = from_environment(AsyncLedger)

    from app.mcp.stdio import serve

    # The SDK reads in a thread that cannot be cancelled, and there is nothing to save first.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(serve(ledger, project, agent))
