"""Chains, each owned by the company, an agent or a person."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, cast
from urllib.parse import unquote

from app.core.scope import Space

Sort = Literal["c", "a", "u", "t"]


class Learner(NamedTuple):
    """One user of one agent in one project, or with no user the agent itself."""

    project_id: str
    agent_id: str
    user_id: str | None


def join_key(*parts: str) -> str:
    """Parts joined so that no two tuples share a key."""
    return "|".join(part.replace("%", "%25").replace("|", "%7C") for part in parts)


@dataclass(frozen=True)
class Chain:
    """An empty project or agent stands for none, since no name is empty."""

    sort: Sort
    project_id: str = ""
    agent_id: str = ""
    user_id: str | None = None

    @classmethod
    def of_learner(cls, learner: Learner) -> "Chain":
        return cls("a" if learner.user_id is None else "u", *learner)

    @classmethod
    def of_visitor(cls, visitor: Learner) -> "Chain":
        return cls("t", *visitor)

    @classmethod
    def of_space(cls, space: Space | None) -> "Chain":
        if space is None:
            return COMPANY_CHAIN
        scope = space.scope
        return cls.of_learner(Learner(scope.project_id, scope.agent_id, space.owner))

    @classmethod
    def from_key(cls, key: str) -> "Chain":
        sort, *parts = key.split("|")
        return cls(cast("Sort", sort), *map(unquote, parts))

    @cached_property
    def key(self) -> str:
        if self.sort == "c":
            return "c"
        person = () if self.user_id is None else (self.user_id,)
        return join_key(self.sort, self.project_id, self.agent_id, *person)

    @cached_property
    def id(self) -> bytes:
        return chain_id(self.key)

    @property
    def learner(self) -> Learner:
        return Learner(self.project_id, self.agent_id, self.user_id)


def chain_id(chain_key: str) -> bytes:
    """What indexes hold in place of a chain's key, which can be very long."""
    return hashlib.sha256(chain_key.encode()).digest()


COMPANY_CHAIN = Chain("c")


class Person(NamedTuple):
    """A user in one project, or in all of them."""

    user_id: str
    project_id: str | None = None
