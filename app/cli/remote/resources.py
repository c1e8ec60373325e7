"""Naming a resource on the command line: by its kind and id, and by its scope if need be."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Literal, TypedDict

from app.cli.remote.service import LARGEST_PAGE
from app.core.errors import InvalidRequest
from app.core.text import words
from learning_ledger.errors import NotFound

if TYPE_CHECKING:
    from learning_ledger import Ledger
    from learning_ledger.models import (
        CompanyLearningEntry,
        CompanyLearningFilterDict,
        CompanyLearningResource,
    )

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


class _Scan(TypedDict):
    limit: int
    max_scanned_records: int


LARGEST_SCAN: _Scan = {"limit": 50, "max_scanned_records": 1000}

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

    def filter(self, text: str | None) -> CompanyLearningFilterDict:
        return {
            "project_id": self.project,
            "agent_id": self.agent,
            "mission_id": self.mission or None,
            "visibility": self.visibility,
            "private_subject_id": self.owner,
            "text": text,
        }

    def admits(self, entry: CompanyLearningEntry) -> bool:
        """The API has no filter for the lack of a mission."""
        return self.mission != "" or scope_part(entry, "mission_id") is None


def scope_part(entry: CompanyLearningEntry, name: str) -> str | None:
    return getattr(entry.resource.scope, name) if entry.resource.scope else None


def scan(
    ledger: Ledger, kind: Kind, where: Where, text: str | None
) -> Iterator[CompanyLearningEntry]:
    entries = ledger.catalog.query(kind=kind, filter=where.filter(text), **LARGEST_SCAN)
    return filter(where.admits, entries)


def search(
    ledger: Ledger, kind: Kind | None, where: Where, text: str | None, status: str | None = None
) -> Iterator[CompanyLearningEntry]:
    entries = ledger.catalog.search(
        kind=kind, filter=where.filter(text), status=status, limit=LARGEST_PAGE
    )
    return filter(where.admits, entries)


def locate(ledger: Ledger, kind: Kind, id: str, where: Where) -> CompanyLearningResource:
    """The one resource of this kind and id, as the API names it."""
    return find_entry(ledger, kind, id, where).resource


def find_entry(ledger: Ledger, kind: Kind, id: str, where: Where) -> CompanyLearningEntry:
    start = id.encode(errors="replace")[:_LONGEST_FILTER_BYTES].decode(errors="ignore")
    # The index knows only words, so an id without any takes a walk.
    near = search(ledger, kind, where, start) if words(start) else scan(ledger, kind, where, None)
    exact = (entry for entry in near if entry.resource.id == id)
    found = list(islice(exact, _CHOICES_SHOWN + 1))
    if not found:
        raise NotFound(
            f"no {kind} has the id {id!r} there; `learning-ledger list {kind}` shows the ids"
        )
    if len(found) > 1:
        choices = "; or ".join(map(_options_for, found[:_CHOICES_SHOWN]))
        more = "; and there are more" if len(found) > _CHOICES_SHOWN else ""
        raise InvalidRequest(f"several scopes have the {kind} {id!r}; add {choices}{more}")
    return found[0]


def _options_for(entry: CompanyLearningEntry) -> str:
    scope, owner = entry.resource.scope, entry.resource.private_subject_id
    assert scope is not None  # An id with no scope is the company's only one.
    options = ["--project", scope.project_id, "--agent", scope.agent_id]
    options += ["--mission", scope.mission_id or ""]
    options += ["--visibility", "shared"] if owner is None else ["--owner", owner]
    return shlex.join(options)
