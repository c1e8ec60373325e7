"""The default of every optional argument."""

from enum import Enum
from typing import Final


class Omit(Enum):
    """Leaves a member out of the request, whereas None sends null."""

    OMIT = "OMIT"

    def __repr__(self) -> str:
        return "OMIT"


OMIT: Final = Omit.OMIT
