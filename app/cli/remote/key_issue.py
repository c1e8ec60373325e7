"""`key issue`: from options to a key's capabilities and scopes."""

import shutil
import sysconfig
from itertools import product
from typing import TYPE_CHECKING, Annotated, cast
from urllib.parse import quote, urlencode

import typer

from app.cli.agents import DEFAULT_AGENT
from app.cli.common import print_json, require_name, tell
from app.cli.remote.options import RoleOption
from app.cli.remote.service import connect
from app.cli.workspaces import Kind, Ref, Root, Workspace, workspace_project
from app.core.capabilities import CAPABILITIES, COMPANY_WIDE, OVERSIGHT, ROLES
from app.core.clock import now_millis
from app.core.errors import InvalidRequest

if TYPE_CHECKING:
    from learning_ledger.models import CredentialSpecInputDict

_MCP_CAPABILITIES = ("memory_read", "memory_write")
_FRAMEWORK_CAPABILITIES = ("memory_read", "memory_write", "learner_host")
_DAY_MILLIS = 86_400_000


def issue(
    subject: Annotated[str, typer.Option(metavar="NAME", help="Whose key this is.")],
    role: RoleOption = None,
    for_mcp: Annotated[
        bool,
        typer.Option(
            "--mcp",
            help="A key for `mcp`: it reads notes and asks to write them, by default in the "
            f"current directory's project as the agent `{DEFAULT_AGENT}`.",
        ),
    ] = False,
    for_framework: Annotated[
        bool,
        typer.Option(
            "--framework",
            help="A key for LedgerStore, LedgerSession and `import`: it reads and writes the "
            "memory of an agent and of all its users.",
        ),
    ] = False,
    review: Annotated[
        bool, typer.Option("--review", help="With --framework: its values wait to be kept.")
    ] = False,
    capability: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A capability. Repeat it for more.")
    ] = None,
    project: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A project. Repeat it for more.")
    ] = None,
    workspace: Workspace = None,
    kind: Kind = None,
    ref: Ref = None,
    root: Root = None,
    agent: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="An agent. Repeat it for more.")
    ] = None,
    mission: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Hold the key to these missions.")
    ] = None,
    visibility: Annotated[
        list[str] | None,
        typer.Option(metavar="private|shared", help="By default both, or for --framework shared."),
    ] = None,
    all_projects: Annotated[bool, typer.Option("--all-projects", help="Every project.")] = False,
    all_agents: Annotated[bool, typer.Option("--all-agents", help="Every agent.")] = False,
    all_missions: Annotated[
        bool, typer.Option("--all-missions", help="Every mission, and work outside any.")
    ] = False,
    expires_in_days: Annotated[
        int | None, typer.Option(min=1, max=36_500, metavar="N", help="By default, never.")
    ] = None,
    requests_per_minute: Annotated[
        int | None, typer.Option(min=1, max=1_000_000, metavar="N", help="By default, any number.")
    ] = None,
    secret_only: Annotated[
        bool, typer.Option("--secret-only", help="Print the key alone, without the JSON.")
    ] = False,
    client_config: Annotated[
        bool,
        typer.Option(
            "--client-config", help="With --mcp: print an MCP client's configuration, key included."
        ),
    ] = False,
    over_http: Annotated[
        bool,
        typer.Option(
            "--http", help="With --client-config: the client calls the service, and starts nothing."
        ),
    ] = False,
) -> None:
    """Issue a key and print it, this once. LEDGER_TOKEN must be an administrator's."""
    capabilities = [*(_MCP_CAPABILITIES if for_mcp else ()), *(capability or ())]
    capabilities += ROLES[role] if role else ()
    if for_framework:
        capabilities += _framework_capabilities(review, capabilities)
        visibility = visibility or ["shared"]
        if for_mcp or mission or "shared" not in visibility:
            raise InvalidRequest(
                "--framework needs the shared scope with no mission, and cannot go with --mcp"
            )
    elif review:
        raise InvalidRequest("--review needs --framework")
    _require_capabilities(capabilities)
    projects, agents = project or [], agent or []
    names_workspace = (workspace, kind, ref, root) != (None,) * 4
    if names_workspace or (for_mcp and not projects and not all_projects):
        projects.append(workspace_project(workspace, kind, ref, root))
    if for_mcp and not agents and not all_agents:
        agents.append(DEFAULT_AGENT)
    if client_config and (secret_only or not for_mcp):
        raise InvalidRequest("--client-config needs --mcp, and cannot go with --secret-only")
    if over_http and not client_config:
        raise InvalidRequest("--http needs --mcp and --client-config")
    if client_config and (len(projects), len(agents)) != (1, 1):
        raise InvalidRequest("--client-config needs exactly one project and one agent")
    if for_mcp and mission:
        raise InvalidRequest("--mcp cannot go with --mission: notes lie outside every mission")
    if projects or agents or mission or visibility:
        _refuse_idle_scope(capabilities, role)
    scopes = _authority(
        _chosen("project", projects, all_projects),
        _chosen("agent", agents, all_agents),
        _chosen("mission", mission or [], all_missions),
        list(dict.fromkeys(visibility or ["private", "shared"])),
        needed=not COMPANY_WIDE.issuperset(capabilities),
    )
    spec = {
        "subject_id": require_name(subject, "--subject"),
        "capabilities": capabilities,
        "expires_at_millis": expires_in_days and now_millis() + expires_in_days * _DAY_MILLIS,
        "requests_per_minute": requests_per_minute,
        **scopes,
    }
    with connect() as ledger:
        issued = ledger.credentials.issue(spec=cast("CredentialSpecInputDict", spec))
    if client_config:
        entry = _http_entry if over_http else _stdio_entry
        server = entry(ledger.url, issued.secret, projects[0], agents[0])
        print_json({"mcpServers": {"ledger-memory": server}})
        tell("Add this to your MCP client's configuration. It holds the key, so keep it private.")
        return
    if secret_only:
        print(issued.secret)
    else:
        print_json(issued.to_dict())
    if for_mcp:
        tell("Give the key to `learning-ledger mcp` as LEDGER_TOKEN. It is not shown again.")


def _http_entry(url: str, secret: str, project: str, agent: str) -> dict[str, object]:
    place = urlencode({"project": project, "agent": agent}, quote_via=quote)
    headers = {"Authorization": f"Bearer {secret}"}
    return {"type": "http", "url": f"{url}/mcp?{place}", "headers": headers}


def _stdio_entry(url: str, secret: str, project: str, agent: str) -> dict[str, object]:
    """A client has a PATH and a working directory of its own, so this relies on neither."""
    installed = shutil.which("learning-ledger", path=sysconfig.get_path("scripts"))
    return {
        "command": installed or "learning-ledger",
        "args": ["mcp", "--project", project, "--agent", agent],
        "env": {"LEDGER_URL": url, "LEDGER_TOKEN": secret},
    }


def _framework_capabilities(review: bool, given: list[str]) -> list[str]:
    if review and "memory_review" in given:
        raise InvalidRequest("--review cannot go with memory_review, which keeps writes at once")
    needed = _FRAMEWORK_CAPABILITIES if review else (*_FRAMEWORK_CAPABILITIES, "memory_review")
    return [name for name in needed if name not in given]


def _require_capabilities(capabilities: list[str]) -> None:
    if not capabilities:
        raise InvalidRequest(
            "say what the key is for, with --role, --framework, --mcp or --capability"
        )
    for name in capabilities:
        if name not in CAPABILITIES:
            raise InvalidRequest(f"--capability: {name} is none of {', '.join(CAPABILITIES)}")


def _refuse_idle_scope(capabilities: list[str], role: str | None) -> None:
    """`--role viewer --project billing` reads as a limit, and would be none."""
    if COMPANY_WIDE.issuperset(capabilities) and (role or OVERSIGHT.intersection(capabilities)):
        raise InvalidRequest("a role holds in the whole company; leave out the project and agent")


def _chosen(what: str, ids: list[str], every: bool) -> list[str] | None:
    """None stands for all."""
    if every and ids:
        raise InvalidRequest(f"--all-{what}s cannot go with a named {what}")
    return None if every else [require_name(id, f"--{what}") for id in dict.fromkeys(ids)]


def _authority(
    projects: list[str] | None,
    agents: list[str] | None,
    missions: list[str] | None,
    visibilities: list[str],
    *,
    needed: bool,
) -> dict[str, object]:
    """Exact grants where they will do, and otherwise a scope policy."""
    if not {"private", "shared"}.issuperset(visibilities):
        raise InvalidRequest("--visibility: must be private or shared")
    if not needed and projects == agents == missions == []:
        return {"grants": []}
    if projects == []:
        raise InvalidRequest("say where the key holds: --project, --workspace or --all-projects")
    if agents == []:
        raise InvalidRequest("say for which agent the key holds: --agent or --all-agents")
    if projects is not None and agents is not None and missions is not None:
        fields = ("project_id", "agent_id", "mission_id", "visibility")
        mission_ids: list[str | None] = [*missions] if missions else [None]
        scopes = product(projects, agents, mission_ids, visibilities)
        return {"grants": [dict(zip(fields, scope, strict=True)) for scope in scopes]}
    selectors = {
        name: {"mode": "all"} if ids is None else {"mode": "only", "ids": ids}
        for name, ids in (("projects", projects), ("agents", agents), ("missions", missions))
    }
    policy = {
        "version": "company_scopes_v1",
        **selectors,
        "allow_unassigned_mission": not missions,
        "visibilities": visibilities,
    }
    return {"grants": [], "scope_policy": policy}
