"""The model of this process, which is loaded once and before it serves."""

from functools import cache
from typing import TYPE_CHECKING

from app.core.errors import SetupError

if TYPE_CHECKING:
    from app.search.meaning.model import Model

_LONGEST_REASON = 300


@cache
def load_model(name: str) -> "Model":
    try:
        from app.search.meaning.model import Model
    except ImportError:
        raise SetupError(
            "LEDGER_EMBEDDING_MODEL needs the extra `semantic`; "
            "install `learning-ledger[semantic]`, or unset it"
        ) from None
    try:
        return Model(name)
    except Exception as failure:  # The runtime's errors have no base class but this.
        reason = " ".join(str(failure).split())[:_LONGEST_REASON]
        raise SetupError(f"LEDGER_EMBEDDING_MODEL: cannot load {name!r}: {reason}") from None
