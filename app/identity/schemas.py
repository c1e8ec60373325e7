from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from app.core.bounds import invalid
from app.core.capabilities import CAPABILITIES, OVERSIGHT, Capability
from app.core.scope import ActingAccount, Scope
from app.core.types import MAX_U64, U64, Between, Items, Millis, Model, Name, Uuid
from app.identity.authority import (
    CredentialAuthority,
    CredentialScopePolicy,
    OptionalPolicy,
    require_grants_or_policy,
)
from app.identity.sso_names import is_sso_subject
from app.web.paging import Paged, Paging
from app.web.schemas import ApiQuery, ApiRequest, ApiResponse

CredentialAction = Literal[
    "bootstrapped", "issued", "rotated", "revoked", "scope_authority_changed"
]
CredentialStatus = Literal["active", "expired", "revoked"]
CredentialOrder = Literal["id", "newest"]
RequestsPerMinute = Annotated[int, Between(1, 1_000_000)]


class CredentialSpec(Model):
    subject_id: Name
    """Whose key this is. Private data belongs to the subject."""
    capabilities: Annotated[list[Capability], Items(1)]
    grants: list[Scope]
    expires_at_millis: Millis | None = None
    scope_policy: OptionalPolicy = None
    requests_per_minute: Annotated[
        RequestsPerMinute | None, Field(exclude_if=lambda limit: limit is None)
    ] = None
    """How many requests each server process takes from it in any 60 seconds. Absent for any."""

    @field_validator("capabilities")
    @classmethod
    def _in_fixed_order(cls, given: list[Capability]) -> list[Capability]:
        return [capability for capability in CAPABILITIES if capability in given]

    @model_validator(mode="after")
    def _policy_fits(self) -> Self:
        require_grants_or_policy(self.grants, self.scope_policy)
        if reason := self.objection_to(self.scope_policy):
            raise invalid(reason)
        return self

    def objection_to(self, policy: CredentialScopePolicy | None) -> str | None:
        if policy is None:
            return None
        if "credential_admin" in self.capabilities:
            return "a credential with credential_admin cannot have a scope_policy"
        if not policy.limits_nothing and (wide := OVERSIGHT.intersection(self.capabilities)):
            return f"{min(wide)} holds in the whole company, so a scope_policy cannot limit it"
        return None

    def covers(self, scope: Scope) -> bool:
        return self.scope_policy.allows(scope) if self.scope_policy else scope in self.grants

    def covers_project(self, project_id: str) -> bool:
        """Whether it allows the shared scope of any agent there, with no mission."""
        if policy := self.scope_policy:
            shared = "shared" in policy.visibilities and policy.allow_unassigned_mission
            return shared and policy.projects.selects(project_id)
        return any(
            (grant.project_id, grant.mission_id, grant.visibility) == (project_id, None, "shared")
            for grant in self.grants
        )


class CredentialAuthorityChange(Model):
    previous: CredentialAuthority
    current: CredentialAuthority


class CredentialEvent(Model):
    revision: U64
    action: CredentialAction
    actor_id: Uuid
    actor_account: ActingAccount = None
    at_millis: Millis
    scope_authority_change: Annotated[
        CredentialAuthorityChange | None, Field(exclude_if=lambda change: change is None)
    ] = None


class Credential(Model):
    id: Uuid
    tenant_id: Name
    spec: CredentialSpec
    revision: U64
    revoked_at_millis: Millis | None
    history: list[CredentialEvent]

    def administers(self, now: int) -> bool:
        """Sign-on does not count: a company must keep a way in that needs no provider."""
        has_control = "credential_admin" in self.spec.capabilities
        return has_control and self.is_live(now) and not is_sso_subject(self.spec.subject_id)

    def is_live(self, now: int) -> bool:
        expiry = self.spec.expires_at_millis
        return self.revoked_at_millis is None and (expiry is None or now < expiry)


class CredentialIssueRequest(ApiRequest):
    spec: CredentialSpec


class CredentialRevisionRequest(ApiRequest):
    expected_revision: U64


class CredentialAuthorityRequest(ApiRequest):
    expected_revision: Annotated[int, Between(1, MAX_U64)]
    authority: CredentialAuthority


class SubjectQuery(Paging, ApiQuery):
    subject_id: Name | None = None


class CredentialQuery(SubjectQuery):
    status: CredentialStatus | None = None
    """A key that is both revoked and past its expiry is `revoked`."""
    order: CredentialOrder = "id"


class CredentialResponse(ApiResponse):
    credential: Credential


class CredentialSecretResponse(CredentialResponse):
    secret: str
    """The bearer token. It is shown this once, and is not stored."""


class CredentialPage(Paged[Credential]):
    pass


class CredentialPageResponse(ApiResponse):
    page: CredentialPage
