"""How long the fuzzers run, from which seed, and the damage that they do to a valid input."""

import os
from typing import NamedTuple

from hypothesis import seed, settings
from hypothesis import strategies as st

EFFORT = int(os.environ.get("LEDGER_TEST_FUZZ_EFFORT", "1"))
SEED = int(os.environ.get("LEDGER_TEST_FUZZ_SEED", "1"))

ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("\n\r +=\u2014\ud800"))


def fuzzed(examples):
    """Decorates a Hypothesis test, which gets so many examples at the least effort."""
    return lambda test: seed(SEED)(settings(max_examples=examples * EFFORT)(test))


class Edit(NamedTuple):
    """Replaces one short stretch of text or bytes."""

    start: int
    length: int
    insert: str | bytes

    def __call__(self, valid):
        start = self.start % (len(valid) + 1)
        return valid[:start] + self.insert + valid[start + self.length :]


def edits(inserts=ANY_TEXT, reach=200):
    """For an input that a fixture makes. A `draw` in an async test can stop its event loop."""
    return st.builds(Edit, st.integers(0, reach), st.integers(0, 8), inserts)


def edits_of(valid, inserts=ANY_TEXT):
    return edits(inserts, len(valid)).map(lambda edit: edit(valid))
