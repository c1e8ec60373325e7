"""When bounds are checked, and how a failed check is worded.

Most bounds are checked with the shape of a request. A few come after other steps, such as replay:
those fields are marked `Deferred`, and their route calls `require_bounds`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import ErrorDetails, PydanticCustomError

from app.core.errors import InvalidRequest
from app.core.text import printable

_Mode = Literal["usual", "none", "all"]
_checking: ContextVar[_Mode] = ContextVar("checking", default="usual")

_LONGEST_FIELD_NAME = 64
_WORDING = {
    "missing": "is required",
    "extra_forbidden": "is not a known field",
    "string_type": "must be a string",
    "int_type": "must be an integer",
    "float_type": "must be a finite number",
    "finite_number": "must be a finite number",
    "bool_type": "must be true or false",
    "list_type": "must be an array",
    "dict_type": "must be an object",
    "model_type": "must be an object",
    "model_attributes_type": "must be an object",
    "string_unicode": "must be valid Unicode",
}


def invalid(rule: str) -> PydanticCustomError:
    """The error for a validator to raise, worded as it is given."""
    return PydanticCustomError("rule", "{rule}", {"rule": rule})


def out_of_bounds(rule: str) -> None:
    """Fails the running validator, unless its bound is deferred."""
    if _checking.get() != "none":
        raise invalid(rule)


@contextmanager
def checking(mode: _Mode) -> Iterator[None]:
    token = _checking.set(mode)
    try:
        yield
    finally:
        _checking.reset(token)


def _defer(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    if _checking.get() != "usual":
        return handler(value)
    with checking("none"):
        return handler(value)


Deferred = WrapValidator(_defer)


def require_bounds(model: BaseModel, *fields: str, at: str) -> None:
    """Checks the deferred bounds of these fields of the model, which lies `at` a request's path."""
    try:
        with checking("all"):
            type(model).model_validate(model.model_dump())
    except ValidationError as failure:
        for error in failure.errors():
            if error["loc"] and error["loc"][0] in fields:
                raise InvalidRequest(f"{at}.{_describe(error)}") from None


def explain(failure: ValidationError) -> str:
    """The first fault, as in `query.limit: must be between 1 and 50`."""
    errors = failure.errors(include_url=False, include_input=False)
    # A misspelt field is both unknown and missing, and the first says more.
    unknown = (error for error in errors if error["type"] == "extra_forbidden")
    return _describe(next(unknown, errors[0]))


def field_path(location: Sequence[str | int]) -> str:
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{printable(step[:_LONGEST_FIELD_NAME])}"
        for step in location
    )
    return "".join(steps).removeprefix(".") or "body"


def _describe(error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    match error["type"]:
        case "union_tag_invalid":
            rule = f"{context['discriminator']} must be one of {context['expected_tags']}"
        case "union_tag_not_found":
            rule = f"{context['discriminator']} is required"
        case other:
            rule = _WORDING.get(other) or error["msg"].replace("Input should be", "must be")
    return f"{field_path(error['loc'])}: {rule}"
