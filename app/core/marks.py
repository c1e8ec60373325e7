"""What a stored string is, marked on its field, so that no erasure has to be told where to look."""

from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Any


class Mark(Enum):
    CONTENT = "content"
    """What a person or an agent said. It may hold anything, and must be erasable."""
    IDENTIFIER = "identifier"
    """A name, id or hash by which things are found, and which therefore cannot be rewritten."""
    COPY = "copy"
    """Computed from content, as a title is. Its record type computes it again when that changes."""


Content, Identifier, Copy = Mark.CONTENT, Mark.IDENTIFIER, Mark.COPY


@dataclass(frozen=True)
class Holds:
    """Marks a column of JSON, whose strings are marked in its `model`."""

    model: object


Prose = Annotated[str, Content]
ProseBytes = Annotated[bytes, Content]
"""UTF-8, stored as bytes because PostgreSQL's text cannot hold U+0000."""
Ref = Annotated[str, Identifier]
RefBytes = Annotated[bytes, Identifier]
Copied = Annotated[str, Copy]


AnyContent = Annotated[Any, Content]
