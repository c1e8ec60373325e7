from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from app.web.routing import Router
from app.web.service import Service


@dataclass(frozen=True, kw_only=True)
class Feature:
    """All that a feature adds to the service. It counts only once `app.wiring` lists it."""

    routers: Sequence[Router] = ()
    declares: Sequence[object] = ()
    """Its record types, its other tables, its kinds and its rules, in any order."""
    background: Sequence[Callable[[Service], Coroutine[Any, Any, None]]] = ()
    """Tasks that run in every server process until it stops."""
