"""Makes a note's Markdown safe to stand under a heading, as a CommonMark parser reads it."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

NOTE_LEVEL = 3

_DEEPEST_HEADING = 6
_COMMONMARK = MarkdownIt("commonmark").disable(["inline", "text_join"])
_WITH_TABLES = MarkdownIt("commonmark").disable(["inline", "text_join"]).enable("table")
# The parser stops looking at this depth, and other parsers do not.
_DEEPEST_NESTING = _COMMONMARK.options["maxNesting"] - 1
_NEXT_HEADING = "\n\n# next\n"
_HTML_HEADING = re.compile("<h[1-6]", re.IGNORECASE)


def contained(content: str) -> str:
    """The content with its headings demoted below the note's own, and an open fence closed.

    What cannot be mended so, such as a block of HTML, is quoted whole as code.
    """
    text = re.sub("\r\n?", "\n", content).replace("\x00", "\ufffd").rstrip("\n")
    mended = _mended(text)
    parsers = (_COMMONMARK, _WITH_TABLES) if "|" in text else (_COMMONMARK,)
    if not _HTML_HEADING.search(text) and all(_is_contained(mended, each) for each in parsers):
        return mended
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}\n{text}\n{fence}"


def _mended(text: str) -> str:
    tokens = _COMMONMARK.parse(text + _NEXT_HEADING)
    lines = text.split("\n")
    own_lines = len(lines)
    if tokens[-1].type == "fence":
        lines.append(tokens[-1].markup)
    # Backwards, since an underlined heading gives up lines.
    for index, token in reversed(list(enumerate(tokens))):
        if token.type == "heading_open" and token.map and token.map[0] < own_lines:
            first, end = token.map
            lines[first:end] = [_demoted(token, lines[first], tokens[index + 1].content)]
    return "\n".join(lines)


def _demoted(heading: Token, line: str, title: str) -> str:
    marker = "#" * min(_level(heading) + NOTE_LEVEL, _DEEPEST_HEADING)
    if heading.markup.startswith("#"):
        return line.replace(heading.markup, marker, 1)
    parts = [part.strip() for part in title.split("\n")]
    # Before the title stand the markers of any quotes and lists that it lies in.
    return f"{line[: line.rfind(parts[0])]}{marker} {' '.join(parts)}"


def _is_contained(text: str, parser: MarkdownIt) -> bool:
    tokens: Sequence[Token] = parser.parse(text + _NEXT_HEADING)
    if any(token.type == "html_block" or token.level >= _DEEPEST_NESTING for token in tokens):
        return False
    high = [each for each in tokens if each.type == "heading_open" and _level(each) <= NOTE_LEVEL]
    next_line = text.count("\n") + 2
    return [(each.map, each.level) for each in high] == [([next_line, next_line + 1], 0)]


def _level(heading: Token) -> int:
    return int(heading.tag[1])
