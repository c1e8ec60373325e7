"""What the generated models rest on, so that they can read a later release's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, GetPydanticSchema
from pydantic_core import CoreSchema, core_schema


class Model(BaseModel):
    """Members that this release does not know are kept, unchecked, in `model_extra`."""

    model_config = ConfigDict(
        # Dropping them would hide a misspelt name, which the service refuses, and spoil a cursor.
        extra="allow",
        hide_input_in_errors=True,
        protected_namespaces=(),
        validate_by_name=True,
        serialize_by_alias=True,
    )

    def to_dict(self) -> dict[str, Any]:
        """The members that were received or given, under their names in the API."""
        return self.model_dump(exclude_unset=True)


class Unknown(Model):
    """A variant of a union that a later release added. Its members are its attributes."""


OPEN = GetPydanticSchema(lambda _source, _handler: core_schema.str_schema())
"""Marks an enumeration, to which a later release may add values."""


@dataclass(frozen=True)
class Variants:
    """Marks a union of models, told apart by the member `tag` or else by their required members."""

    tag: str | None = None

    def __get_pydantic_core_schema__(
        self, union: object, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        known = get_args(union)

        def name_of(value: object) -> str:
            variant = (
                variant_of(value, known, self.tag) if isinstance(value, Mapping) else type(value)
            )
            return variant.__name__

        choices = {each.__name__: handler.generate_schema(each) for each in (*known, Unknown)}
        return core_schema.tagged_union_schema(choices, name_of)


def variant_of(
    members: Mapping[str, object], known: Sequence[type[Model]], tag: str | None = None
) -> type[Model]:
    if tag is None:
        fitting = [each for each in known if _required(each) <= members.keys()]
    else:
        fitting = [each for each in known if members.get(tag) in _values(each, tag)]
    return max(fitting, key=lambda each: len(_required(each)), default=Unknown)


def _required(model: type[Model]) -> set[str]:
    fields = model.model_fields.items()
    return {field.alias or name for name, field in fields if field.is_required()}


def _values(model: type[Model], name: str) -> tuple[object, ...]:
    return get_args(model.model_fields[name].annotation)
