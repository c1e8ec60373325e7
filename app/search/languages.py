"""What is known of languages. Only questions pass through here, so it is free to change."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple

import Stemmer
import stopwords

from app.search.words import plain, words

Stem = Callable[[str], str]

KOREAN = "korean"
# By the first word of a letter's name in Unicode.
_WRITTEN_IN = {
    "ARABIC": ["arabic", "persian"],
    "ARMENIAN": ["armenian"],
    "CYRILLIC": ["russian", "serbian"],
    "DEVANAGARI": ["hindi", "nepali"],
    "GREEK": ["greek"],
    "HANGUL": [KOREAN],
    "HEBREW": ["yiddish"],
    "TAMIL": ["tamil"],
}
_SUPERSEDED = {"porter", "dutch_porter"}
_LATIN = sorted(
    {*Stemmer.algorithms(), "serbian"}
    - _SUPERSEDED
    - {each for group in _WRITTEN_IN.values() for each in group if each != "serbian"}
)
# Snowball has no Korean, and the analysers that do need hundreds of megabytes.
_KOREAN_PARTICLES = """
    은 는 이 가 을 를 의 에 와 과 도 만 로 으로 에서 에게 께 께서 한테 부터 까지 보다
    처럼 마다 랑 이랑 하고 나 이나 라고 이라고 로서 로써 으로서 으로써 들
"""
_KOREAN_VERB_ENDINGS = """
    이다 입니다 이에요 예요 였다 하다 한다 합니다 했다 했습니다 해요 했어요 하는 하기
    하세요 된다 됩니다
"""
_KOREAN_ENDINGS = sorted((_KOREAN_PARTICLES + _KOREAN_VERB_ENDINGS).split(), key=len, reverse=True)
_ENOUGH_EVIDENCE = 2


def languages_of(word: str) -> list[str]:
    """Those with a stemmer that are written in its script."""
    script = unicodedata.name(word[0], "").partition(" ")[0]
    return _LATIN if script == "LATIN" else _WRITTEN_IN.get(script, [])


@cache
def stemmer(language: str) -> Stem:
    """For the event loop's thread alone."""
    if language == KOREAN:
        return _korean_stem
    stem: Stem = Stemmer.Stemmer(language, 0).stemWord
    return stem


class Recognised(NamedTuple):
    languages: set[str]
    function_words: set[str]
    doubtful: set[str]
    """Those of them that may be meant otherwise, as "Don" may, or "son" and "car" in English."""


def recognise(question: Collection[str]) -> Recognised:
    """With too few function words it has no language, and only those of English count as such."""
    listed = {word: _function_words().get(plain(word), {}) for word in question}
    votes = Counter(language for languages in listed.values() for language in languages)
    most = max(votes.values(), default=0)
    languages = {language for language, count in votes.items() if count == most >= _ENOUGH_EVIDENCE}
    likely = languages or {"english"}
    may_be_english = most <= _ENOUGH_EVIDENCE and all(map(str.isascii, question))
    certain = likely & {"english"} if may_be_english else likely
    found = {word for word in listed if likely.intersection(listed[word])}
    doubtful = {word for word in found if not any(map(listed[word].get, certain))}
    return Recognised(languages, found, doubtful)


@cache
def _function_words() -> dict[str, dict[str, bool]]:
    """The languages that list each, and whether as more than the start of a contraction."""
    listed: defaultdict[str, dict[str, bool]] = defaultdict(dict)
    for language in stopwords.languages():
        for entry in stopwords.get_stopwords(language, cache=False):
            # "Isn't" is two words here. A phrase may hold words that mean something alone.
            if " " not in entry and (parts := list(map(plain, words(entry)))):
                for word in parts[:-1]:
                    listed[word].setdefault(language, False)
                listed[parts[-1]][language] = True
    return listed


def _korean_stem(word: str) -> str:
    """Particles follow each other, as in "at the school, too"."""
    for _ in range(3):
        ending = next((each for each in _KOREAN_ENDINGS if word[1:].endswith(each)), "")
        word = word.removesuffix(ending)
    return word
