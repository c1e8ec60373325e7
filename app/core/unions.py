"""Unions whose member is chosen by one field."""

from typing import Any

from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import InitErrorDetails, PydanticCustomError


def _without_tag(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    try:
        return handler(value)
    except ValidationError as failure:
        errors = [
            InitErrorDetails(
                type=PydanticCustomError(error["type"], error["msg"], error.get("ctx")),
                loc=error["loc"][1:],
                input=error["input"],
            )
            for error in failure.errors()
        ]
        raise ValidationError.from_exception_data(failure.title, errors) from None


PlainPaths = WrapValidator(_without_tag)
"""Put this after a `discriminator`. Pydantic adds the tag to an error's path, as if a field."""
