"""The options that name a workspace, and the project that they stand for."""

from pathlib import Path
from typing import Annotated

import typer

from app.core.errors import InvalidRequest

Workspace = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Take the project id of this directory.")
]
Kind = Annotated[
    str | None, typer.Option(metavar="K", help="The sandbox's kind, such as container or remote.")
]
Ref = Annotated[str | None, typer.Option(metavar="R", help="Which sandbox of that kind.")]
Root = Annotated[
    str | None, typer.Option(metavar="PATH", help="The workspace's directory in the sandbox.")
]


def workspace_project(
    directory: Path | None, kind: str | None, ref: str | None, root: str | None
) -> str:
    from app.client.workspace import Descriptor, project_scope, workspace_scope

    if (kind, ref, root) == (None, None, None):
        return project_scope(_resolved(directory))
    descriptor = Descriptor("local" if kind is None else kind, ref or "", root or "")
    if not root and descriptor[:2] != ("local", ""):
        raise InvalidRequest("--root is required with --kind or --ref")
    return workspace_scope(descriptor, root or _resolved(directory))


def _resolved(directory: Path | None) -> str:
    try:
        # No shell expands the `~` in an MCP client's configuration.
        return str((directory or Path()).expanduser().resolve())
    except (OSError, RuntimeError) as failure:
        raise InvalidRequest(f"the workspace's directory cannot be resolved: {failure}") from None
