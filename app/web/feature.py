from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from app.store import Table
from app.store.company import CommitHook
from app.store.documents import DocumentTable, KeepRule
from app.store.forget import ExportHook, ForgetHook
from app.store.records.kind import Kind
from app.store.schema import SchemaCheck
from app.web.routing import Router
from app.web.service import Service


@dataclass(frozen=True, kw_only=True)
class Feature:
    """All that a feature adds to the service. It counts only once `app.wiring` lists it."""

    routers: Sequence[Router] = ()
    tables: Sequence[Table[Any]] = ()
    kinds: Sequence[Kind[Any]] = ()
    forget_hooks: Sequence[ForgetHook] = ()
    export_hooks: Sequence[ExportHook] = ()
    commit_hooks: Sequence[CommitHook] = ()
    keep_rules: Mapping[DocumentTable, KeepRule] = field(default_factory=dict)
    schema_checks: Sequence[SchemaCheck] = ()
    background: Sequence[Callable[[Service], Coroutine[Any, Any, None]]] = ()
    """Tasks that run in every server process until it stops."""
