"""The words of a text, as the index holds them. What these functions give must never change.

An erasure finds a text's postings by computing them again, and `verify` does the same. So nothing
here asks a stemmer or a library's Unicode tables. `letters.txt` lists the letters, digits and marks
of Unicode 14, all else is a space, and Unicode guarantees that the folding and the normal forms of
a character stay as they are once it is assigned. A new rule needs a migration that computes the
index again.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path

MOST_CHARACTERS = 2**20
LONGEST_WORD = 64
SHORTEST_PART = 4
TAIL = "-"

_HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134a"
_HIRAGANA = "\u3041-\u309f"
_KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff"
_THAI_AND_ITS_LIKE = "\u0e01-\u0fff\u1000-\u109f\u1780-\u17ff"
_ARABIC_AND_HEBREW = "\u05d0-\u05f2\u0620-\u06ff"
_UNSPACED = _HAN + _HIRAGANA + _KATAKANA + _THAI_AND_ITS_LIKE

_LONGEST_COMPOUND = 40
_SHORTEST_HEAD = 3

# The signs of C++ and C# belong to the word.
_SIGNS = r"(?:(?:\+\+|#)(?![0-9A-Za-z+#]))?"
_ASCII_RUN = re.compile(f"[0-9A-Za-z]+{_SIGNS}")
_SCRIPT_RUN = re.compile(
    f"([{_HAN}]+)|([{_HIRAGANA}]+)|([{_THAI_AND_ITS_LIKE}]+)|([{_KATAKANA}]+|[^{_UNSPACED}]+)"
)
_PIECE = re.compile(f"[{_HAN}{_HIRAGANA}{_THAI_AND_ITS_LIKE}]")
_ENCODED_FILE = re.compile("([0-9A-Za-z+/]{256})[0-9A-Za-z+/]+")
# A soft hyphen, joiners, the Arabic stretch and variation selectors only change how a word looks.
_UNSEEN = re.compile("[\xad\u0640\u200d\u2060\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u1ab0-\u1aff\u1dc0-\u1dff]")
# Letters that people type without their stroke, though Unicode does not take them apart.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th", **dict(zip("ðøđħ\u0131ł", "dodhil", strict=True))}
)
# In a word's shape, A is a capital, 0 a digit, and a any other letter.
_PART_OF_SHAPE = re.compile("A+(?!a)|A?a+|0+")
_TAKES_PREFIXES = re.compile(f"[{_ARABIC_AND_HEBREW}]")
_COMPOUNDS_SHORT_WORDS = re.compile(f"[{_KATAKANA}\uac00-\ud7a3]")


def words(text: str, *, asking: bool = False) -> list[str]:
    """Each folded, with its accents. A word of several parts, as in camelCase, precedes them.

    A script without spaces gives overlapping pieces. A question leaves out the short ones at the
    end of a run, which are there so that any of its characters begins a piece.
    """
    text = _ENCODED_FILE.sub(r"\1", text[:MOST_CHARACTERS])
    found: list[str] = []
    if text.isascii():
        for run in _ASCII_RUN.findall(text):
            if run.isalpha() and (run.islower() or run.istitle()):
                found.append(run[:LONGEST_WORD].lower())
            else:
                found += _with_parts(run)
        return found
    for run in _runs(text):
        for han, hiragana, thai, word in _SCRIPT_RUN.findall(run):
            if han:
                found += [*han, *(_pieces(han, 2, whole=True) if len(han) > 1 else ())]
            elif word:
                found += _with_parts(word)
            else:
                found += _pieces(hiragana or thai, 2 if hiragana else 3, whole=asking)
    return found


def fold(text: str) -> str:
    # Folding leaves the dot of a Turkish capital I as an accent.
    return unicodedata.normalize("NFC", text.casefold().replace("i\u0307", "i"))


def plain(word: str) -> str:
    """Without its accents."""
    if word.isascii():
        return word
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def is_piece(word: str) -> bool:
    """Whether it is of a script without spaces, and so need not be a whole word."""
    return bool(_PIECE.match(word))


def takes_prefixes(word: str) -> bool:
    """Whether its script attaches articles and prepositions to the front of a word."""
    return bool(_TAKES_PREFIXES.match(word))


def tails(word: str) -> list[str]:
    """Where another word may begin within this one: in a compound, or after an attached article.

    Each begins with `TAIL`, so that the hundreds of a common ending never crowd out a whole word.
    """
    if len(word) > _LONGEST_COMPOUND or re.search("[0-9]", word):
        return []
    if takes_prefixes(word):
        return [TAIL + word[start:] for start in range(1, min(5, len(word) - 1))]
    head, part = (2, 2) if _COMPOUNDS_SHORT_WORDS.match(word) else (_SHORTEST_HEAD, SHORTEST_PART)
    return [TAIL + word[start:] for start in range(head, len(word) - part + 1)]


def _runs(text: str) -> list[str]:
    other, run = _patterns()
    known = other.sub(" ", _UNSEEN.sub("", text))
    return run.findall(unicodedata.normalize("NFKC", known))


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    ranges = Path(__file__).with_name("letters.txt").read_text("ascii").split()
    letters = "".join("-".join(chr(int(end, 16)) for end in each.split("-")) for each in ranges)
    return re.compile(f"[^ +#{letters}]"), re.compile(f"[{letters}]+{_SIGNS}")


def _pieces(run: str, size: int, *, whole: bool) -> Iterator[str]:
    starts = max(1, len(run) - size + 1) if whole else len(run)
    return (run[start : start + size] for start in range(starts))


def _with_parts(run: str) -> list[str]:
    bare = run.rstrip("+#")
    parts = [bare] if bare != run else []
    folded = fold(run)
    if folded[1:] != run[1:] or re.search("[0-9]{3}", run):
        parts += _parts(bare) if len(bare) <= LONGEST_WORD else []
    return [word[:LONGEST_WORD] for word in (folded, *map(fold, parts)) if bare and plain(word)]


def _parts(run: str) -> list[str]:
    shape = "".join(
        "0" if "0" <= each <= "9" else "A" if _is_capital(each) else "a" for each in run
    )
    # A hash changes between digits and letters all the time, and has no parts.
    if shape.count("0a") + shape.count("0A") > 1:
        return []
    parts = (run[found.start() : found.end()] for found in _PART_OF_SHAPE.finditer(shape))
    return [part for part in parts if 1 < len(part) < len(run)]


def _is_capital(letter: str) -> bool:
    return letter.casefold() != letter and letter.lower() != letter
