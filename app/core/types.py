"""The strict base model, and the value types that requests and records are made of."""

import math
import re
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    TypeAdapter,
    ValidationError,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from app.core.bounds import checking, explain, invalid, out_of_bounds
from app.core.errors import InvalidRequest
from app.core.marks import Content, Identifier
from app.core.text import CONTROL_CHARACTER, is_blank

MAX_U64 = 2**64 - 1
MAX_I64 = 2**63 - 1
MIN_I64 = -(2**63)
_MAX_EXACT_FLOAT = 2**53 - 1


class Model(BaseModel):
    """Immutable, with no coercion and no unknown fields. Field order is part of every digest."""

    model_config = ConfigDict(
        strict=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )

    @classmethod
    def from_stored(cls, body: bytes) -> Self:
        # What one release accepted must open in the next, whatever the bounds are by then.
        with checking("none"):
            return cls.model_validate_json(body)

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Generated(Model):
    """The base of generic models, and of those made at run time. Describe fields with `Field`."""

    # Pydantic would search every module for the source of each, which doubled the start-up time.
    model_config = ConfigDict(use_attribute_docstrings=False)


def _whole(value: object) -> object:
    if not (isinstance(value, float) and value.is_integer()):
        return value
    if abs(value) > _MAX_EXACT_FLOAT:
        raise invalid("must have no point or exponent past 2^53, where those lose digits")
    return int(value)


Whole = BeforeValidator(_whole)
"""Takes `10.0` for an integer, as JSON Schema does. `Between` implies it."""


class Rule:
    """An annotation that checks a value and describes the check in OpenAPI."""

    def check(self, value: Any) -> None:
        raise NotImplementedError

    def keywords(self) -> JsonSchemaValue:
        raise NotImplementedError

    def __get_pydantic_core_schema__(
        self, source: object, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        def validate(value: object) -> object:
            self.check(value)
            return value

        return core_schema.no_info_after_validator_function(validate, handler(source))

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        return handler(schema) | self.keywords()


@dataclass(frozen=True)
class Utf8(Rule):
    """A string of at most so many UTF-8 bytes."""

    max_bytes: int
    blank: bool = False
    nul: bool = True
    controls: bool = True

    def check(self, value: str) -> None:
        try:
            size = len(value.encode())
        except UnicodeEncodeError:
            raise invalid("must be valid Unicode") from None
        if size > self.max_bytes:
            out_of_bounds(f"must be at most {self.max_bytes} UTF-8 bytes, not {size}")
        if not self.blank and is_blank(value):
            out_of_bounds("must not be empty or blank")
        if not self.controls and CONTROL_CHARACTER.search(value):
            out_of_bounds("must not hold control characters")
        if not self.nul and "\x00" in value:
            out_of_bounds("must not hold U+0000")

    def keywords(self) -> JsonSchemaValue:
        rules = [f"At most {self.max_bytes} UTF-8 bytes"]
        if not self.blank:
            rules.append("not blank")
        if not self.controls:
            rules.append("no control characters")
        elif not self.nul:
            rules.append("no U+0000")
        return {
            "minLength": 0 if self.blank else 1,
            "maxLength": self.max_bytes,
            "description": ", ".join(rules) + ".",
        }


@dataclass(frozen=True)
class Between(Rule):
    """A number from `low` to `high`, both included unless `exclusive`."""

    low: float
    high: float
    exclusive: bool = False

    def __get_pydantic_core_schema__(
        self, source: object, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        checked = super().__get_pydantic_core_schema__(source, handler)
        if source is int:
            return core_schema.no_info_before_validator_function(_whole, checked)
        return checked

    def check(self, value: float) -> None:
        if self.exclusive and not self.low < value < self.high:
            raise invalid(f"must be above {self.low} and below {self.high}")
        if not self.low <= value <= self.high:
            raise invalid(f"must be between {self.low} and {self.high}")

    def keywords(self) -> JsonSchemaValue:
        if self.exclusive:
            return {"exclusiveMinimum": self.low, "exclusiveMaximum": self.high}
        return {"minimum": self.low, "maximum": self.high}


@dataclass(frozen=True)
class Items(Rule):
    """A list of `low` to `high` items."""

    low: int
    high: int | None = None
    distinct: bool = False

    def check(self, value: list[Any]) -> None:
        if self.high is not None and not self.low <= len(value) <= self.high:
            out_of_bounds(f"must have between {self.low} and {self.high} items")
        if len(value) < self.low:
            out_of_bounds(f"must have {self.low} or more items")
        if self.distinct and len(set(value)) < len(value):
            out_of_bounds("must not repeat an item")

    def keywords(self) -> JsonSchemaValue:
        keywords = {"minItems": self.low, "maxItems": self.high, "uniqueItems": self.distinct}
        return {name: value for name, value in keywords.items() if value}


@dataclass(frozen=True)
class Matching(Rule):
    """A string that the pattern matches whole."""

    pattern: str
    meaning: str

    def check(self, value: str) -> None:
        if not re.fullmatch(self.pattern, value):
            out_of_bounds(f"must be {self.meaning}")

    def keywords(self) -> JsonSchemaValue:
        return {"pattern": f"^{self.pattern}$"}


def canonical_json(value: Any) -> Any:
    """Free-form JSON with its keys sorted, and only such numbers as keep every digit."""
    if isinstance(value, dict):
        return {key: canonical_json(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [canonical_json(item) for item in value]
    if isinstance(value, int) and not MIN_I64 <= value <= MAX_U64:
        raise invalid("must hold only integers from -2^63 to 2^64-1")
    if isinstance(value, float) and not math.isfinite(value):
        raise invalid("must hold only finite numbers")
    return value


_HEX = "[0-9a-fA-F]"

Name = Annotated[str, Utf8(256, controls=False), Identifier]
Id = Annotated[str, Utf8(512, nul=False), Identifier]
Term = Annotated[str, Utf8(256, nul=False), Identifier]
Text = Annotated[str, Utf8(512), Content]
Text2048 = Annotated[str, Utf8(2048), Content]
Digest = Annotated[str, Matching("[0-9a-f]{64}", "64 lowercase hex digits"), Identifier]
Uuid = Annotated[
    str,
    Matching(f"{_HEX}{{8}}(-{_HEX}{{4}}){{3}}-{_HEX}{{12}}", "a UUID"),
    AfterValidator(str.lower),
    Identifier,
]
U32 = Annotated[int, Between(0, 2**32 - 1)]
U64 = Annotated[int, Between(0, MAX_U64)]
Millis = Annotated[int, Between(MIN_I64, MAX_I64), Field(description="Unix milliseconds.")]
Json = Annotated[Any, AfterValidator(canonical_json), Content]

_NAME = TypeAdapter(Name)


def require_name(value: str, what: str) -> str:
    """Checks a name that did not come in a request, such as an argument of the command."""
    try:
        return _NAME.validate_python(value)
    except ValidationError as failure:
        raise InvalidRequest(what + explain(failure).removeprefix("body")) from None
