"""The part of a long text that answers a question best."""

import heapq
import re
from collections.abc import Iterator, Mapping

from app.search.words import MOST_CHARACTERS, fold, words

PASSAGE_CHARACTERS = 1000

_CLOSELY_READ = 8
_UNESCAPED = re.compile(r'[^"\\\x00-\x1f]{1,200}')
_BREAKS = (re.compile(r"[.!?\u0964\u061f]\s+|[\u3002\uff01\uff1f]|\n+"), re.compile(r"\s+"))


def best_passage(text: str, worth: Mapping[str, float], nearest: str = "") -> str:
    """The whole of a short text. Else where its `nearest` text begins, or the most words match."""
    if len(text) <= PASSAGE_CHARACTERS:
        return text
    if nearest:
        return next(_passages(text[_start_of(nearest, text) :])).strip()
    text = text[:MOST_CHARACTERS]
    folded = fold(text)
    present = {word: points for word, points in worth.items() if word in folded}

    def roughly(passage: str) -> float:
        folded = fold(passage)
        return sum(points for word, points in present.items() if word in folded)

    def closely(passage: str) -> float:
        return sum(worth.get(word, 0) for word in sorted(set(words(passage))))

    return max(heapq.nlargest(_CLOSELY_READ, _passages(text), roughly), key=closely).strip()


def _start_of(nearest: str, text: str) -> int:
    """What is indexed may differ from what is shown: by a name before it, or as JSON does."""
    if text.endswith(nearest):
        return len(text) - len(nearest)
    return max(0, text.find(_UNESCAPED.findall(nearest[:PASSAGE_CHARACTERS] + " ")[0]))


def _passages(text: str) -> Iterator[str]:
    """Each overlaps the next by about half, so that no short stretch is always cut."""
    start = 0
    while start + PASSAGE_CHARACTERS < len(text):
        yield text[start : _break_before(text, start + PASSAGE_CHARACTERS)]
        start = _break_before(text, start + PASSAGE_CHARACTERS // 2)
    yield text[start:]


def _break_before(text: str, end: int) -> int:
    """After a sentence if one ends nearby, or else after a word."""
    for pattern in _BREAKS:
        if found := list(pattern.finditer(text, end - PASSAGE_CHARACTERS // 4, end)):
            return found[-1].end()
    return end
