"""Who acts, and where their records lie."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated, Literal

import orjson
from pydantic import Field

from app.core.digest import encode
from app.core.errors import StorageInconsistency
from app.core.marks import Ref
from app.core.types import Model, Name

NAMESPACE_PREFIX = "scope:v1:"
_MALFORMED = "a stored record has a malformed or foreign namespace"

Visibility = Literal["private", "shared"]

# Absent, not null, so that the digests of what a key wrote do not depend on it.
ActingAccount = Annotated[
    Ref | None,
    Field(
        exclude_if=lambda account_id: account_id is None,
        description="The id of the account through whose login this was done. Absent for a key.",
    ),
]


class Scope(Model):
    """Where a record lies. A private scope belongs to the caller's subject."""

    project_id: Name
    agent_id: Name
    mission_id: Name | None = None
    visibility: Visibility


class Actor(Model):
    """Who wrote a record, taken from their credential."""

    subject_id: Ref
    credential_id: Ref
    account_id: ActingAccount = None

    @property
    def author(self) -> str:
        return f"{self.credential_id}:{self.subject_id}"


@dataclass(frozen=True)
class Space:
    """A scope within one company, with its owner if it is private."""

    company_id: str
    scope: Scope
    owner: str | None

    @cached_property
    def text(self) -> str:
        return NAMESPACE_PREFIX + encode([self.company_id, self.scope, self.owner]).decode()

    @cached_property
    def members(self) -> dict[str, str | None]:
        """Its parts, under the names that filters give them."""
        return self.scope.model_dump() | {"private_subject_id": self.owner}


@lru_cache(maxsize=4096)
def space_of(text: str) -> Space:
    """The space that a stored record names, which must be well formed."""
    with suppress(ValueError, TypeError):
        company_id, scope, owner = orjson.loads(text.removeprefix(NAMESPACE_PREFIX))
        space = Space(company_id, Scope.model_validate(scope), owner)
        owner_type = str if space.scope.visibility == "private" else type(None)
        if isinstance(owner, owner_type) and space.text == text:
            return space
    raise StorageInconsistency(_MALFORMED)


def parse_space(text: str, company_id: str) -> Space:
    if (space := space_of(text)).company_id != company_id:
        raise StorageInconsistency(_MALFORMED)
    return space
