"""Makes a note's Markdown safe to stand under a heading, however a CommonMark parser reads it.

This is no parser: in one pass over the lines it mends what it can be sure of, and quotes the rest.
The result is stored and `verify` computes it again, so it must not depend on a library's version.
To change it takes a migration that fills `note_sections` and `note_facts` anew. The tests hold it
against real parsers.
"""

import re
from collections.abc import Iterator

NOTE_LEVEL = 3

_DEEPEST_HEADING = 6
_CODE_INDENT = 4
# Some parsers give up on the rest of a document that nests twenty levels, each a column or more.
_WIDEST_NESTING = 16

# The lead is indentation, and the markers of quotes and lists.
_LINE = re.compile(
    r"(?P<lead>(?:[ \t>]|(?:[-+*]|[0-9]{1,9}[.)])[ \t])*+)"
    r"(?:(?P<heading>#{1,6})(?![^ \t])"
    r"|(?P<fence>`{3,}+(?!.*`)|~{3,})"
    r"|(?P<html><(?:[!?/]|[A-Za-z][A-Za-z0-9-]*+(?![:@.]))))?"
)
_UNDERLINE = re.compile(r"(?P<lead>[ \t>]*+)(?P<stroke>=+|-+)[ \t]*")
_RULE = re.compile(r"([-*_])[ \t]*(?:\1[ \t]*){2,}")
_HTML_HEADING = re.compile("<[hH][1-6]")


class _Unsure(Exception):
    """What a line is depends on more than is tracked here."""


def contained(content: str) -> str:
    """The content with its headings demoted below the note's own, and an open fence closed.

    What cannot be mended so, such as a block of HTML, is quoted whole as code.
    """
    text = re.sub("\r\n?", "\n", content).replace("\x00", "\ufffd").rstrip("\n")
    try:
        return _mended(text)
    except _Unsure:
        longest = max(map(len, re.findall("`+", text)), default=0)
        fence = "`" * max(3, longest + 1)
        return f"{fence}\n{text}\n{fence}"


def _mended(text: str) -> str:
    if _HTML_HEADING.search(text):
        raise _Unsure
    mended: list[str] = []
    # Where the lines begin that an underline might make a heading of, and if they are bare text.
    paragraph, bare = 0, True
    lines = iter(text.split("\n"))
    for line in lines:
        start = _start_of(line)
        lead, ends_paragraph = start["lead"], not start["lead"]
        if len(mended) > paragraph and (underline := _UNDERLINE.fullmatch(line)):
            if _may_be_code(lead):
                raise _Unsure
            if bare and not underline["lead"].strip(" "):
                title = " ".join(each.strip(" \t") for each in mended[paragraph:])
                line = f"{_demoted(1 if '=' in line else 2)} {title}"
                mended[paragraph:] = [line]
                paragraph = len(mended)
                continue
            mended.append("")  # After a blank line, it underlines nothing.
        if start["html"]:
            raise _Unsure
        if start["fence"]:
            mended += _fenced(line, start, lines)
        elif start["heading"]:
            if _may_be_code(lead):
                raise _Unsure
            mended.append(lead + _demoted(len(start["heading"])) + line[start.end() :])
        else:
            mended.append(line)
            ends_paragraph = not line.strip(" \t") or bool(_RULE.fullmatch(line))
        if ends_paragraph:
            paragraph, bare = len(mended), True
        elif lead:
            bare = False
    return "\n".join(mended)


def _fenced(opening: str, start: re.Match[str], lines: Iterator[str]) -> Iterator[str]:
    """The lines of a fence, through its end.

    One that is indented may lie in a list, and then ends with any line that is indented less. One
    that is indented far may be no fence at all, so its lines must be harmless as Markdown too.
    """
    indent, marker = start["lead"], start["fence"]
    if indent.strip(" ") or "|" in opening:  # It could also be the head of a table.
        raise _Unsure
    yield opening
    for line in lines:
        yield line
        bare = line.strip(" \t")
        if bare and not line.startswith(indent):
            raise _Unsure
        if bare.startswith(marker) and not bare.strip(marker[0]):
            extra = line[len(indent) : line.index(marker)]
            if not extra or not (indent or _may_be_code(extra)):
                return
            if indent:
                raise _Unsure
        elif _may_be_code(indent) and _may_be_structure(line):
            raise _Unsure
    if indent:
        raise _Unsure
    yield marker


def _start_of(line: str) -> re.Match[str]:
    start = _LINE.match(line)
    assert start is not None, "every part of the pattern is optional"
    lead = start["lead"]
    if len(lead.expandtabs(_CODE_INDENT)) >= _WIDEST_NESTING and lead.strip(" \t"):
        raise _Unsure
    return start


def _may_be_structure(line: str) -> bool:
    return _start_of(line).lastgroup != "lead" or bool(_UNDERLINE.fullmatch(line))


def _may_be_code(lead: str) -> bool:
    return "\t" in lead or " " * _CODE_INDENT in lead


def _demoted(level: int) -> str:
    return "#" * min(level + NOTE_LEVEL, _DEEPEST_HEADING)
