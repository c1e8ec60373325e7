"""Text to search in."""

import itertools
import random
import string

COMMON = (
    "the of and to a in is it for that on with as i do how we be this are or not when what "
    "use run test file build service before after should which where"
)
VOCABULARY = 20_000


class Language:
    """English's commonest words and then invented ones, as frequent as Zipf's law has it."""

    def __init__(self) -> None:
        self._random = random.Random(7)
        self.words = [*COMMON.split(), *(self._invented() for _ in range(VOCABULARY))]
        self._weights = list(itertools.accumulate(1 / (n + 1) for n in range(len(self.words))))

    def _invented(self) -> str:
        return "".join(self._random.choices(string.ascii_lowercase, k=self._random.randint(4, 9)))

    def text(self, shortest: int, longest: int) -> str:
        length = self._random.randint(shortest, longest)
        return " ".join(self._random.choices(self.words, cum_weights=self._weights, k=length))
