"""The client of Learning Ledger. Its exceptions are in `errors`, and its types in `models`."""

from importlib import import_module
from typing import TYPE_CHECKING

from learning_ledger._omit import OMIT, Omit

if TYPE_CHECKING:
    from learning_ledger._ledger import AsyncLedger, Ledger
    from learning_ledger._listing import AsyncListing, Listing
    from learning_ledger._version import __version__

__all__ = ["OMIT", "AsyncLedger", "AsyncListing", "Ledger", "Listing", "Omit", "__version__"]

# HTTPX and Pydantic take most of a short program's start, so they load when they are needed.
_MODULE_OF = {
    "AsyncLedger": "_ledger",
    "AsyncListing": "_listing",
    "Ledger": "_ledger",
    "Listing": "_listing",
    "__version__": "_version",
}

if not TYPE_CHECKING:  # A type checker would take any misspelt name for one of these.

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
