"""The words by which a search finds a procedure or a strategy in its instructions."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import repeat
from typing import NamedTuple

import orjson

from app.core.text import words
from app.records.tables import RECORDS, Record
from app.store import Derived, index

STRATEGY_FORMAT = "strategy-instructions.v1"

# No search is longer, and it fits a PostgreSQL index entry.
_LONGEST_TERM = 256
# By kind, the member of its body that holds the proposal's receipt.
_RECEIPTS = {"procedure": "receipt", "strategy": "proposal"}
INSTRUCTED_KINDS = frozenset(_RECEIPTS)


class InstructionPosting(NamedTuple):
    term: str
    stamp: bytes


def lasting_words(text: str) -> list[str]:
    """The text's words, the same under every version of Unicode.

    `verify` and a forget compute them again, perhaps years later. So a character that is newer than
    Python's one frozen table, and might be unknown today and a letter then, stands for itself.
    """
    newer = sorted(each for each in set(text) if unicodedata.ucd_3_2_0.category(each) == "Cn")
    older = text.translate(dict.fromkeys(map(ord, newer), " "))
    return [*(word[:_LONGEST_TERM] for word in words(older)), *newer]


def _readable(instructions: str) -> str:
    """A strategy's are JSON, whose keys are no part of them and whose escapes would join words."""
    with suppress(ValueError, TypeError, KeyError):
        parts = orjson.loads(instructions)
        if parts["format"] == STRATEGY_FORMAT:
            cases = [*parts["preconditions"], *parts["counterexamples"]]
            return " ".join([parts["instructions"], *cases])
    return instructions


def _terms_in(kind: str, body: bytes) -> set[str]:
    instructions = orjson.loads(body)[_RECEIPTS[kind]]["request"]["instructions"]
    return set(lasting_words(_readable(instructions)))


def _postings(record: Record) -> Iterator[InstructionPosting]:
    terms = _terms_in(record.kind, record.body) if record.kind in _RECEIPTS else ()
    return map(InstructionPosting._make, zip(terms, repeat(record.stamp)))


INSTRUCTION_TERMS = Derived(
    "instruction_terms",
    InstructionPosting,
    index("instruction_terms_by_stamp", "stamp", "term"),
    key=("term", "stamp"),
    source=RECORDS,
    derive=_postings,
)
