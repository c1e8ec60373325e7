"""Whitespace, folding, titles and words: the same on every database and in every locale."""

import re
import unicodedata

import regex

TITLE_LENGTH = 160

# Unicode's White_Space. `str.split` and `str.strip` would also take U+001C..U+001F.
WHITESPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f]")

_SPACES = re.compile(f"[{WHITESPACE}]+")
_UNSPACED_SCRIPTS = "".join(
    rf"\p{{Script={script}}}"
    for script in ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan")
)
# Combining marks stay with their letter, or words in scripts such as Devanagari would fall apart.
_WORD = regex.compile(
    rf"[[{_UNSPACED_SCRIPTS}]&&[\p{{L}}\p{{N}}]]"
    rf"|(?:[[\p{{L}}\p{{N}}]--[{_UNSPACED_SCRIPTS}]]\p{{M}}*)+",
    regex.VERSION1,
)
_ASCII_WORD = re.compile("[a-z0-9]+")


def is_blank(text: str) -> bool:
    return not text.strip(WHITESPACE)


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())


def title_of(source: str) -> str:
    one_line = _SPACES.sub(" ", source.strip(WHITESPACE))
    return one_line[:TITLE_LENGTH].replace("\x00", "\ufffd")


def words(text: str) -> list[str]:
    """The folded runs of letters and digits; in a script without spaces, each character."""
    folded = fold(text)
    return (_ASCII_WORD if folded.isascii() else _WORD).findall(folded)


def printable(text: str) -> str:
    """The text with whatever could move a cursor or end a line written as an escape."""
    return "".join(
        character if character.isprintable() else character.encode("unicode_escape").decode()
        for character in text
    )
