"""When two names are the same but for a slip of typing or pasting."""

import unicodedata

import regex

_UNSEEN = regex.compile(r"[\p{White_Space}\p{Default_Ignorable_Code_Point}]+")


def loose_form(name: str) -> str:
    """Equal for names that differ only by case, spaces, invisible characters or Unicode form."""
    if name.isascii():
        return "".join(name.lower().split())
    # Twice, as in Unicode's compatibility caseless match: each step can undo the other's work.
    for _ in range(2):
        name = unicodedata.normalize("NFKD", name).casefold()
    return unicodedata.normalize("NFKD", _UNSEEN.sub("", name))
