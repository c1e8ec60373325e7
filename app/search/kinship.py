"""How near a stored word is to one that was asked for, and where in the index to look for it.

The index holds words as they were written, so no text's language has to be known when it is
stored, and a new stemmer changes no row.
"""

from collections.abc import Collection
from enum import Enum
from functools import cached_property

from app.search.languages import languages_of, stemmer
from app.search.words import SHORTEST_PART, TAIL, is_piece, plain, tails


class Kinship(float, Enum):
    """What a match of each sort is worth."""

    SAME = 1.0
    OTHER_ACCENTS = 0.75
    OTHER_FORM = 0.65
    BEGINNING = 0.4
    PART = 0.35
    """Of a compound."""
    ALIKE = 0.3
    """It differs only near its end, in a way that no stemmer knows."""


_LONGEST_ENDING = 3
_AGGLUTINATIVE = {"finnish", "hungarian", "turkish"}


class Word:
    """A word of a question."""

    def __init__(self, text: str, languages: Collection[str] = (), *, begins: bool = True) -> None:
        """`languages` are the question's, if known. It may match the words that it `begins`."""
        self.text = text
        self.plain = plain(text)
        self.begins = begins
        possible = languages_of(text) if text.isalpha() or not text.isascii() else []
        # Questions in any language borrow English words.
        known = [each for each in possible if each in languages or each == "english"]
        recognised = any(each in languages for each in possible)
        self._stems = [
            (language, stem)
            for language in (known if recognised else possible)
            for stem in {plain(stemmer(language)(each)) for each in (text, self.plain)}
            if len(stem) >= self._shortest_stem(language)
        ]
        # The stemmers of languages that pile up endings often stop short in the stored word.
        self._roots = tuple(
            stem
            for language, stem in self._stems
            if language in _AGGLUTINATIVE and SHORTEST_PART <= len(stem) < len(self.plain) - 1
        )
        self._shared = self._least_shared(has_stemmer=bool(possible))

    @cached_property
    def pieces(self) -> list["Word"]:
        """Its last parts, were it a compound. Short ones of a Latin word are too often words."""
        pieces = (tail.removeprefix(TAIL) for tail in tails(self.plain))
        return [
            Word(piece, begins=False)
            for piece in pieces
            if len(piece) > SHORTEST_PART or not piece.isascii()
        ]

    @cached_property
    def starts(self) -> set[str]:
        """Every key that may be its kin begins with one of these."""
        starts = {self.plain, self.plain[: self._shared]}
        for _, stem in self._stems:
            # A stem may end in a letter that some of its forms lack, as with "studi" and "tri".
            starts.add(stem[: max(3, len(stem) - 1)])
            if len(stem) == 3 and stem.endswith("i"):
                starts.add(f"{stem[:2]}y")
        if is_piece(self.text):
            return starts
        parts = {
            self.plain,
            *(stem[: max(SHORTEST_PART, len(stem) - 1)] for _, stem in self._stems),
        }
        return starts | {
            TAIL + part for part in parts if len(part) >= SHORTEST_PART or not part.isascii()
        }

    def kinship(self, key: str, word: str) -> Kinship | None:
        """With a stored word, which was found under its plain form or under a tail of that."""
        if key.startswith(TAIL):
            key = key.removeprefix(TAIL)
            if key == self.plain or self._is_form(key):
                return Kinship.PART
            # Within a long compound, more parts may follow.
            inner = len(self.plain) > SHORTEST_PART and key.startswith(self.plain)
            return Kinship.PART if inner else None
        if key == self.plain:
            # The Turkish dotless i has the same capital as ours.
            return Kinship.SAME if word.upper() == self.text.upper() else Kinship.OTHER_ACCENTS
        if self._is_form(word) or (key != word and self._is_form(key)):
            return Kinship.OTHER_FORM
        if key.startswith(self.plain):
            return Kinship.BEGINNING if self.begins else None
        shared = max(self._shared, len(key) - _LONGEST_ENDING)
        alike = key[:shared] == self.plain[:shared] or key.startswith(self._roots)
        return Kinship.ALIKE if alike else None

    def _is_form(self, word: str) -> bool:
        return any(
            stem[:-1] in plain(word) and plain(stemmer(language)(word)) == stem
            for language, stem in self._stems
        )

    def _shortest_stem(self, language: str) -> int:
        if language == "korean":
            return 1
        return 2 if not self.plain.isascii() or (language == "turkish" and self.plain[3:]) else 3

    def _least_shared(self, *, has_stemmer: bool) -> int:
        """How many letters a word must begin with to be alike."""
        if is_piece(self.text) or any(map(str.isdigit, self.text)):
            return len(self.plain)
        least = 5 if self.plain.isascii() else 4 if has_stemmer else 3
        return max(least, len(self.plain) - _LONGEST_ENDING)
