"""A question, as the ranking takes it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from app.core.types import MAX_I64, MIN_I64
from app.search.kinship import Word
from app.search.languages import recognise
from app.search.meaning.sense import Sense, sense_of
from app.search.words import is_piece, words
from app.web.caller import Caller
from app.web.service import Service

MAX_QUERY_BYTES = 8192

_MINOR_WEIGHT = 0.2
_LONGEST_FILLER = 5
_SHORTEST_BEGINNING = 3
# Beyond so many words, one stemmer has to do.
_MOST_WORDS_FOR_ALL_STEMMERS = 32


class Term(NamedTuple):
    word: Word
    weight: float
    filler: bool
    """It adds to the score of what another word found, and finds nothing itself."""


@dataclass(frozen=True)
class Query:
    text: str
    since: int = MIN_I64
    until: int = MAX_I64
    """Both times are included."""
    any_beginning: bool = False
    """Whether even the least of its words finds all that it begins."""
    sense: Sense | None = None

    @cached_property
    def terms(self) -> list[Term]:
        asked = sorted(set(words(self.text, asking=True)))
        languages, minor, doubtful = recognise(asked)
        # Japanese writes its particles and endings in hiragana.
        minor |= {word for word in asked if "\u3041" <= word[0] <= "\u309f"}
        if minor.issuperset(asked):
            minor = set()
        if len(asked) > _MOST_WORDS_FOR_ALL_STEMMERS:
            languages = languages or {"english"}
        return [
            self._term(word, languages, minor=word in minor, doubtful=word in doubtful)
            for word in asked
        ]

    def _term(self, text: str, languages: set[str], *, minor: bool, doubtful: bool) -> Term:
        telling = not minor and (len(text) >= _SHORTEST_BEGINNING or not text.isascii())
        word = Word(text, languages, begins=telling or self.any_beginning)
        # The lists of function words hold some longer ones that mean something, such as "work".
        short = len(text) <= (1 if is_piece(text) else _LONGEST_FILLER)
        filler = minor and short and not (doubtful or self.any_beginning)
        return Term(word, _MINOR_WEIGHT if minor else 1, filler)


async def asked(
    service: Service,
    caller: Caller,
    text: str,
    *,
    since: int | None = None,
    until: int | None = None,
    any_beginning: bool = False,
) -> Query:
    """Call this before opening the read."""
    sense = await sense_of(service, caller.company.id, text)
    return Query(text, since or MIN_I64, MAX_I64 if until is None else until, any_beginning, sense)
