"""Who is calling. The credential is the only thing that names a company."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TypeVar

from app.core.capabilities import OVERSIGHT, Capability
from app.core.errors import Forbidden
from app.core.scope import Actor, Scope, Space
from app.store import Chain, Company, Write

T = TypeVar("T")


@dataclass(frozen=True)
class Caller:
    company: Company
    actor: Actor
    capabilities: frozenset[Capability]
    covers: Callable[[Scope], bool]
    """Whether the credential's grants or policy allow a scope."""
    covers_project: Callable[[str], bool]
    """Whether they allow the shared scope of any agent in a project, with no mission."""
    login_session_id: str | None = None
    requests_per_minute: int | None = None

    def may(self, capability: Capability, scope: Scope | None = None) -> bool:
        return capability in self.capabilities and (scope is None or self.covers(scope))

    def require(self, *capabilities: Capability, scope: Scope | None = None) -> None:
        for capability in capabilities:
            if capability not in self.capabilities:
                also = ", which credential_admin includes" if capability in OVERSIGHT else ""
                raise Forbidden(f"this credential lacks the capability {capability}{also}")
        if scope is not None and not self.covers(scope):
            raise Forbidden("scope: no grant or scope policy of this credential allows it")

    def space(self, scope: Scope) -> Space:
        owner = self.actor.subject_id if scope.visibility == "private" else None
        return Space(self.company.id, scope, owner)

    def write(self, space: Space | None) -> AbstractAsyncContextManager[Write]:
        """A write on the chain of one space, or on the company's own."""
        chain = Chain.of_space(space)
        return self.company.write(self.actor.credential_id, chain, author=self.actor.subject_id)

    def write_by(self, rule: Callable[[Write], Awaitable[T]], space: Space) -> Awaitable[T]:
        """As `write`, on the terms of `Company.write_by`."""
        chain, actor = Chain.of_space(space), self.actor
        return self.company.write_by(rule, actor.credential_id, chain, author=actor.subject_id)
