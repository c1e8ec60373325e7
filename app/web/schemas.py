"""What all requests and responses have in common."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from app.core.scope import Scope
from app.core.types import Model, Whole

CONTRACT_VERSION = 1
VERSION_SCHEMA = {"type": "integer", "const": CONTRACT_VERSION, "default": CONTRACT_VERSION}

# Any integer passes the check of shape, because a wrong version has an error of its own.
ContractVersion = Annotated[int, Whole, WithJsonSchema(VERSION_SCHEMA)]


class ApiRequest(Model):
    contract_version: ContractVersion


class ScopedRequest(ApiRequest):
    scope: Scope


class ApiQuery(Model):
    """The query parameters of a GET route."""

    contract_version: ContractVersion = CONTRACT_VERSION


class ApiResponse(Model):
    contract_version: Literal[1] = 1


class KnownName(Model):
    field: str
    """`project_id`, `agent_id` or `user_id`."""
    name: str


class ErrorDetail(Model):
    code: str
    """Stable, for programs to act on."""
    message: str
    """Names the field or the rule that failed."""
    near_matches: Annotated[list[KnownName] | None, Field(exclude_if=lambda names: not names)] = (
        None
    )
    """Only with the code `near_match`: the names that may have been meant."""


class ErrorResponse(ApiResponse):
    error: ErrorDetail
