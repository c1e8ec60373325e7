"""Finding and masking a literal text within others, whatever the case or Unicode composition."""

import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import orjson
import regex

MASK = "[redacted]"

_MOST_ESCAPINGS = 3
_ESCAPE = regex.compile(
    r'\\u[dD][89abAB]\p{AHex}{2}\\u[dD][c-fC-F]\p{AHex}{2}|\\u\p{AHex}{4}|\\["\\/bfnrt]'
)
_OPENS_JSON = re.compile(r'\s*[{\["]')
_JSON_IN_A_STRING = re.compile(r'"\s*[{\[]')
# Each folds by itself as it would within the whole text.
_FOLDING_UNIT = regex.compile(r"[\x00-\x7f]+(?![^\x00-\x7f])|\X")
_NEVER_ESCAPED = regex.compile(r'[^\p{M}"\\/\x00-\x1f][^"\\/\x00-\x1f]*')

Span = tuple[int, int]


class Occurrence(NamedTuple):
    """Where the text lies in another, once that is unescaped so many times and then folded."""

    depth: int
    start: int
    end: int


def caseless(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def glance_at(stored: str) -> str | None:
    """Stored text or JSON as `Sought.may_be_in` takes it. None if it must be decoded to tell."""
    return None if "\\u" in stored else caseless(stored)


class Sought:
    """It is itself the secret, so nothing may log, store or hash it.

    A string that holds JSON, as a tool call's arguments often do, is also searched unescaped.
    What only overlaps a `MASK` is no occurrence, or a second redaction would mangle the first.
    """

    def __init__(self, text: str) -> None:
        self.folded = caseless(text)
        self._probe = max(_NEVER_ESCAPED.findall(self.folded), key=len, default="")

    @classmethod
    def at(cls, text: str, occurrence: Occurrence) -> "Sought | None":
        """What `first` was looking for, if it gave this occurrence in this text."""
        for depth, view in enumerate(_views(text)):
            if depth == occurrence.depth and len(folded := caseless(view)) >= occurrence.end:
                return cls(folded[occurrence.start : occurrence.end])
        return None

    def may_be_in(self, glance: str | None) -> bool:
        return glance is None or self._probe in glance

    def first(self, text: str) -> Occurrence | None:
        for depth, view in enumerate(_views(text)):
            for start, end in self._within(caseless(view)):
                return Occurrence(depth, start, end)
        return None

    def spans(self, text: str) -> list[Span]:
        """The stretches of the text itself that hold an occurrence, in order and apart."""
        *escaped, innermost = _views(text)
        spans = self._spans_in(innermost)
        for view in reversed(escaped):
            unescaping = _Conversion(view, _ESCAPE, _unescaped)
            # Half an escape that stayed would spoil the JSON.
            own = map(unescaping.widened, self._spans_in(view))
            spans = [*map(unescaping.source_of, spans), *own]
        return list(_apart(sorted(spans)))

    def masked(self, text: str) -> str:
        if self.first(text) is None:
            return text
        kept, position = [], 0
        for start, end in self.spans(text):
            kept.append(text[position:start])
            position = end
        masked = MASK.join([*kept, text[position:]])
        # A text that itself holds a mask can form again around a new one.
        return MASK if self.first(masked) else masked

    def _spans_in(self, text: str) -> list[Span]:
        folded = caseless(text)
        spans = list(self._within(folded))
        if not spans or (len(folded) == len(text) and folded == text.casefold()):
            return spans
        return list(map(_Conversion(text, _FOLDING_UNIT, caseless).source_of, spans))

    def _within(self, folded: str) -> Iterator[Span]:
        position = 0
        while (start := folded.find(self.folded, position)) >= 0:
            end = start + len(self.folded)
            if _splits_a_mask(folded, start) or _splits_a_mask(folded, end):
                position = start + 1
            else:
                yield start, end
                position = end


class _Conversion:
    """Leads from a converted text back to its source, past the pieces whose length changed."""

    def __init__(
        self, source: str, pieces: regex.Pattern[str], convert: Callable[[str], str]
    ) -> None:
        self._converted: list[Span] = []
        self._original: list[Span] = []
        growth = 0
        for piece in pieces.finditer(source):
            (start, end), length = piece.span(), len(convert(piece[0]))
            if length != end - start:
                self._converted.append((start + growth, start + growth + length))
                self._original.append((start, end))
                growth += length - (end - start)

    def source_of(self, span: Span) -> Span:
        return self._follow(span, self._converted)

    def widened(self, span: Span) -> Span:
        """A span of the source, so that it cuts no piece."""
        return self._follow(span, self._original)

    def _follow(self, span: Span, pieces: list[Span]) -> Span:
        def behind(character: int) -> Span:
            number = bisect_right(pieces, character, key=lambda piece: piece[0]) - 1
            if number >= 0:
                if character < pieces[number][1]:
                    return self._original[number]
                character += self._original[number][1] - pieces[number][1]
            return character, character + 1

        return behind(span[0])[0], behind(span[1] - 1)[1]


def _views(text: str) -> Iterator[str]:
    yield text
    if "\\" not in text or not _is_json(text):
        return
    for _ in range(_MOST_ESCAPINGS):
        text, escapes = _ESCAPE.subn(lambda escape: _unescaped(escape[0]), text)
        if escapes:
            yield text
        if not (escapes and _JSON_IN_A_STRING.search(text)):
            return


def _is_json(text: str) -> bool:
    try:
        return bool(_OPENS_JSON.match(text) and orjson.loads(text))
    except ValueError:
        return False


def _unescaped(escape: str) -> str:
    return str(json.loads(f'"{escape}"'))


def _splits_a_mask(folded: str, position: int) -> bool:
    reach = len(MASK) - 1
    return folded.find(MASK, max(0, position - reach), position + reach) >= 0


def _apart(spans: Iterable[Span]) -> Iterator[Span]:
    last = None
    for start, end in spans:
        if last and start < last[1]:
            last = last[0], max(last[1], end)
            continue
        if last:
            yield last
        last = start, end
    if last:
        yield last
