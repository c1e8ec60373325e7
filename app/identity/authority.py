"""Which scopes a credential may use: a list of exact grants, or one policy."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from app.core.bounds import invalid
from app.core.scope import Scope, Visibility
from app.core.types import Items, Model, Name
from app.core.unions import PlainPaths


class CredentialSelectAll(Model):
    mode: Literal["all"]

    def selects(self, name: str) -> bool:
        return True


class CredentialSelectOnly(Model):
    mode: Literal["only"]
    ids: Annotated[list[Name], Items(0, 256, distinct=True)]

    def selects(self, name: str) -> bool:
        return name in self.ids


Selector = Annotated[
    CredentialSelectAll | CredentialSelectOnly, Field(discriminator="mode"), PlainPaths
]


class CredentialScopePolicy(Model):
    version: Literal["company_scopes_v1"]
    projects: Selector
    agents: Selector
    missions: Selector
    allow_unassigned_mission: bool
    visibilities: Annotated[list[Visibility], Items(1, 2, distinct=True)]

    @property
    def limits_nothing(self) -> bool:
        modes = {self.projects.mode, self.agents.mode, self.missions.mode}
        return modes == {"all"} and self.allow_unassigned_mission and len(self.visibilities) == 2

    def allows(self, scope: Scope) -> bool:
        mission = scope.mission_id
        return (
            self.projects.selects(scope.project_id)
            and self.agents.selects(scope.agent_id)
            and scope.visibility in self.visibilities
            and (
                self.allow_unassigned_mission if mission is None else self.missions.selects(mission)
            )
        )


OptionalPolicy = Annotated[
    CredentialScopePolicy | None, Field(exclude_if=lambda policy: policy is None)
]


class CredentialAuthority(Model):
    grants: list[Scope]
    """Each must equal the requested scope in all four fields."""
    scope_policy: OptionalPolicy = None

    @model_validator(mode="after")
    def _grants_or_policy(self) -> Self:
        require_grants_or_policy(self.grants, self.scope_policy)
        return self


def require_grants_or_policy(grants: list[Scope], policy: CredentialScopePolicy | None) -> None:
    if grants and policy is not None:
        raise invalid("grants must be empty when there is a scope_policy")
