"""Naming a resource on the command line: by its kind and id, and by its scope if need be."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from app.cli.remote.service import LARGEST_PAGE, Service
from app.client.errors import Missing
from app.core.errors import InvalidRequest
from app.core.text import words

Kind = Literal[
    "experience",
    "procedure",
    "strategy",
    "tool_artifact",
    "tool_development",
    "policy",
    "context",
    "executor",
]
Visibility = Literal["shared", "private"]

LARGEST_SCAN = {"limit": 50, "max_scanned_records": 1000}

_LONGEST_FILTER_BYTES = 256
_CHOICES_SHOWN = 5


@dataclass(frozen=True)
class Where:
    """The options that narrow a scope. An empty mission stands for having none."""

    project: str | None
    agent: str | None
    mission: str | None
    visibility: Visibility | None
    owner: str | None

    def filter(self, text: str | None) -> dict[str, str | None]:
        return {
            "project_id": self.project,
            "agent_id": self.agent,
            "mission_id": self.mission or None,
            "visibility": self.visibility,
            "private_subject_id": self.owner,
            "text": text,
        }

    def admits(self, entry: Any) -> bool:
        """The API has no filter for the lack of a mission."""
        return self.mission != "" or scope_part(entry, "mission_id") is None


def scope_part(entry: Any, name: str) -> Any:
    return (entry["resource"]["scope"] or {}).get(name)


def scan(service: Service, kind: Kind, where: Where, text: str | None) -> Iterator[Any]:
    query = {"kind": kind, "filter": where.filter(text), **LARGEST_SCAN}
    entries = service.query_all("/company/learning/query", member="entries", **query)
    return filter(where.admits, entries)


def search(
    service: Service, kind: Kind | None, where: Where, text: str | None, status: str | None = None
) -> Iterator[Any]:
    query = {"kind": kind, "filter": where.filter(text), "status": status, "limit": LARGEST_PAGE}
    entries = service.query_all("/company/learning/search", member="items", **query)
    return filter(where.admits, entries)


def locate(service: Service, kind: Kind, id: str, where: Where) -> Any:
    """The one resource of this kind and id, as the API names it."""
    return find_entry(service, kind, id, where)["resource"]


def find_entry(service: Service, kind: Kind, id: str, where: Where) -> Any:
    start = id.encode(errors="replace")[:_LONGEST_FILTER_BYTES].decode(errors="ignore")
    # The index knows only words, so an id without any takes a walk.
    near = search(service, kind, where, start) if words(start) else scan(service, kind, where, None)
    exact = (entry for entry in near if entry["resource"]["id"] == id)
    found = list(islice(exact, _CHOICES_SHOWN + 1))
    if not found:
        raise Missing(
            f"no {kind} has the id {id!r} there; `learning-ledger list {kind}` shows the ids"
        )
    if len(found) > 1:
        choices = "; or ".join(map(_options_for, found[:_CHOICES_SHOWN]))
        more = "; and there are more" if len(found) > _CHOICES_SHOWN else ""
        raise InvalidRequest(f"several scopes have the {kind} {id!r}; add {choices}{more}")
    return found[0]


def _options_for(entry: Any) -> str:
    scope, owner = entry["resource"]["scope"], entry["resource"]["private_subject_id"]
    options = ["--project", scope["project_id"], "--agent", scope["agent_id"]]
    options += ["--mission", scope["mission_id"] or ""]
    options += ["--visibility", "shared"] if owner is None else ["--owner", owner]
    return shlex.join(options)
