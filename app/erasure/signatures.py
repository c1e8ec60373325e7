"""A receipt's signature. Checking one needs no database and no secret."""

import json
from collections.abc import Mapping
from typing import Any

import orjson

from app.core.errors import LedgerError
from app.store.tree.checkpoints import BadCheckpoint, Signer, VerifierKey

# The same key signs checkpoints, whose second line is a number. Here it is a JSON object.
_DOMAIN = b"learning-ledger/receipt/v1\n"


class BadReceipt(LedgerError):
    """A file is not a receipt that the key signed."""


def signature_of(signer: Signer, receipt: Mapping[str, object]) -> str:
    return signer.sign_bytes(_covered(receipt))


def require_signed(key: VerifierKey, receipt: Mapping[str, Any]) -> None:
    try:
        key.check(receipt["signature"], _covered(receipt))
    except BadCheckpoint as fault:
        raise BadReceipt(f"is not a true receipt: {fault.message}") from None
    except orjson.JSONEncodeError:
        raise BadReceipt("is not a true receipt: it holds a value that no receipt has") from None


def open_receipt(key: VerifierKey, saved: bytes) -> dict[str, Any]:
    """The receipt in a file, which holds it alone or as the service answered with it."""
    try:
        document = json.loads(
            saved, object_pairs_hook=_unambiguous, parse_float=_whole, parse_constant=_whole
        )
    except json.JSONDecodeError as fault:
        raise BadReceipt(f"is not one JSON value: {fault.msg} at line {fault.lineno}") from None
    except UnicodeDecodeError:
        raise BadReceipt("is not Unicode text; save it as UTF-8") from None
    except (ValueError, RecursionError):
        raise BadReceipt("is not a receipt") from None
    receipt = document.get("receipt", document) if isinstance(document, dict) else None
    if not isinstance(receipt, dict) or "deleted" not in receipt:
        raise BadReceipt("is not a receipt")
    if not isinstance(receipt.get("signature"), str):
        raise BadReceipt("has no signature, as a dry run and a receipt of release 0.1.0 have none")
    require_signed(key, receipt)
    return receipt


def _covered(receipt: Mapping[str, object]) -> bytes:
    """Every member, known or not. With ASCII keys and whole numbers, this is RFC 8785's form."""
    members = {name: value for name, value in receipt.items() if name != "signature"}
    return _DOMAIN + orjson.dumps(members, option=orjson.OPT_SORT_KEYS)


def _unambiguous(pairs: list[tuple[str, object]]) -> dict[str, object]:
    # A person would read the first of two, while the signature vouched for the second.
    members = dict(pairs)
    if len(members) < len(pairs):
        raise BadReceipt("is not a true receipt: it gives a member twice")
    return members


def _whole(text: str) -> int:
    """A program whose only number is a float may save 3 as 3.0."""
    number = float(text)
    if not number.is_integer():  # That includes NaN, which would be signed as null.
        raise BadReceipt("is not a true receipt: it holds a number that is not whole")
    return int(number)
