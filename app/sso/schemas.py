from typing import Annotated

from pydantic import Field, field_validator

from app.core.bounds import out_of_bounds
from app.core.capabilities import Role
from app.core.marks import Identifier
from app.core.outbound.client import MAX_URL_LENGTH
from app.core.types import Items, Matching, Millis, Model, Name, Utf8, Uuid
from app.web.schemas import ApiQuery, ApiRequest, ApiResponse

MAX_ROLES = 1000

_Url = Annotated[str, Utf8(MAX_URL_LENGTH, controls=False), Identifier]
_Token = Annotated[str, Matching("[ -~]{1,8192}", "1 to 8192 printable ASCII characters")]
_Scope = Annotated[
    str, Matching("[!-~]{1,256}", "one scope, in ASCII and with no space"), Identifier
]


class SsoSettings(Model):
    issuer: _Url
    """Exactly as the provider spells it in `iss`."""
    client_id: Name
    roles_claim: Name
    """A claim that holds a string or a list of them. With dots, it may lie within others."""
    roles: dict[Name, Role]
    """The role that each value of that claim gives. Whoever has none of them gets no access."""
    scopes: Annotated[list[_Scope], Items(0, 32, distinct=True)] = Field(default_factory=list)
    """What to ask for beside `openid`, `profile` and `email`."""

    @field_validator("roles")
    @classmethod
    def _not_too_many(cls, roles: dict[str, Role]) -> dict[str, Role]:
        if len(roles) > MAX_ROLES:
            out_of_bounds(f"must have at most {MAX_ROLES} entries")
        return roles


class SsoProvider(SsoSettings):
    id: Uuid
    """New with each change of the settings."""
    set_at_millis: Millis


class SsoSetRequest(SsoSettings, ApiRequest):
    client_secret: Annotated[_Token | None, Field(repr=False)] = None
    """Stored encrypted, and never shown. Omit it to keep that of the same issuer and client."""


class SsoResponse(ApiResponse):
    provider: SsoProvider | None
    redirect_uri: str
    """Register this with the provider. It does not depend on the settings."""
    sign_in_url: str
    """A link that signs a person in to the console."""


class SsoLinkQuery(ApiQuery):
    tenant_id: Name


class SsoStartRequest(ApiRequest):
    tenant_id: Name


class SsoStartResponse(ApiResponse):
    authorization_url: str
    """The provider's page, to which the browser goes next."""


class SsoFinishRequest(ApiRequest):
    callback: _Token
    """The last segment of the redirect URI at which the browser arrived."""
    state: _Token
    code: Annotated[_Token, Field(repr=False)]
    iss: _Url | None = None
    """If the provider sent it."""
