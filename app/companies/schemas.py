from typing import Annotated, Self

from pydantic import model_validator

from app.core.bounds import invalid
from app.core.types import MAX_I64, Between, Millis, Model, Name
from app.web.paging import Paged, Paging
from app.web.schemas import ApiQuery, ApiRequest, ApiResponse

Quota = Annotated[int, Between(0, MAX_I64)]


class UsageQuery(ApiQuery):
    limit: Annotated[int, Between(1, 1000)] = 100
    """How many entries the breakdown may have."""


class UsageShare(Model):
    project_id: str
    agent_id: str | None
    """Null for the project's notes."""
    stored_bytes: int


class UsageResponse(ApiResponse):
    stored_bytes: int
    max_stored_bytes: int
    breakdown: list[UsageShare]
    """The largest first."""
    other_bytes: int
    """What belongs to no project, such as people's own notes, or lies beyond the `limit`."""


class OperatorCompany(Model):
    tenant_id: Name
    created_at_millis: Millis
    stored_bytes: int
    max_stored_bytes: int
    default_quota: bool
    """Whether `max_stored_bytes` follows `LEDGER_COMPANY_QUOTA_BYTES`."""
    suspended: bool
    suspended_at_millis: Millis | None


class OperatorCreateRequest(ApiRequest):
    tenant_id: Name
    subject_id: Name
    """Whose administrator key the first one is."""


class OperatorChangeRequest(ApiRequest):
    """What is left out stays as it is."""

    max_stored_bytes: Quota | None = None
    default_quota: bool = False
    """Makes `max_stored_bytes` follow `LEDGER_COMPANY_QUOTA_BYTES` again."""
    suspended: bool | None = None

    @model_validator(mode="after")
    def _one_quota(self) -> Self:
        if self.default_quota and self.max_stored_bytes is not None:
            raise invalid("default_quota and max_stored_bytes exclude each other")
        return self


class OperatorCompanyQuery(Paging, ApiQuery):
    pass


class OperatorCompanyPage(Paged[OperatorCompany]):
    pass


class OperatorCompanyPageResponse(ApiResponse):
    page: OperatorCompanyPage


class OperatorCompanyResponse(ApiResponse):
    company: OperatorCompany
