"""A sentence model, and the form in which its vectors are stored."""

import hashlib

import numpy as np

from app.search.meaning.encoder import Encoder, Vector
from app.search.meaning.model_files import find
from app.search.meaning.nearest import Question, sketch_of, stored_form
from app.search.tables import EntryRow
from app.search.vector_tables import VectorRow

# Raise it when passages are cut or stored in another way, and all vectors are made again.
_FORMAT = 1

# One model gives unrelated texts a cosine near 0, and another near 0.8. No question here has to
# do with any statement, so they show which sort this is.
_QUESTIONS = (
    "Who repaired the roof?",
    "train times on Sunday",
    "How do I rename a branch?",
    "What does my sister like to read?",
    "tax rate",
    "Is the medicine safe for children?",
)
_STATEMENTS = (
    "Knead the dough until it is smooth, then let it rest.",
    "The match ended in a draw.",
    "Glaciers carved this valley long ago, and left a lake behind.",
    "Thanks, that sounds good to me!",
    "The orchestra tunes to the oboe.",
    "Our warehouse ships pallets of blue paint to three countries.",
    "Owls hunt at night.",
    "The jury could not agree on a verdict.",
)
_DEVIATIONS_TO_BE_RELATED = 2


class Model:
    """Each call blocks, and any thread may make it."""

    def __init__(self, name: str) -> None:
        files = find(name)
        self._encoder = Encoder(files)
        identity = repr((_FORMAT, _STATEMENTS, files.digest())).encode()
        self.id = int.from_bytes(hashlib.sha256(identity).digest()[:8], signed=True)
        statements = np.array([self._encoder.passage(each) for each in _STATEMENTS])
        unrelated = statements @ np.array([self._encoder.question(each) for each in _QUESTIONS]).T
        self._centre: Vector = statements.mean(axis=0)
        self._related = float(unrelated.mean() + _DEVIATIONS_TO_BE_RELATED * unrelated.std())
        if self._related > 0.999:
            raise ValueError("it does not tell sentences apart")

    def question(self, text: str) -> Question:
        return Question(self.id, self._encoder.question(text), self._centre, self._related)

    def vectors(self, entry: EntryRow, text: str) -> list[VectorRow]:
        rows = []
        for start, passage in self._encoder.passages(text):
            vector = self._encoder.passage(passage)
            sketch = sketch_of(entry.slot, entry.position, start, vector - self._centre)
            key = entry.chain, entry.digest, start
            rows.append(
                VectorRow(*key, entry.source, self.id, entry.at, sketch, stored_form(vector))
            )
        return rows
