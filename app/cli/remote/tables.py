"""A listing as a table on a terminal, as tab-separated lines in a pipe, or as JSON Lines."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from rich.cells import cell_len, set_cell_size

from app.cli.common import print_json, tell
from app.cli.remote.terminal import styled
from app.core.text import printable

if TYPE_CHECKING:
    from learning_ledger.models import Model

Item = TypeVar("Item")
Columns = Mapping[str, Callable[[Any], object]]

# Columns are sized by the first rows, so that a listing of any length streams.
_ROWS_MEASURED = 100
_WIDEST_PADDING = 40
_NARROWEST_LAST = 24
_GAP = "  "


def print_listing(
    items: Iterable[Model],
    columns: Columns,
    *,
    as_json: bool,
    limit: int | None = None,
    empty: str = "Nothing matches.",
    cut_last: bool = False,
) -> None:
    """With `cut_last`, the last column is prose, which a table cuts at the terminal's edge."""
    shown = limited(items, limit, empty)
    rows = ([_cell(read(item)) for read in columns.values()] for item in shown)
    if as_json:
        for item in shown:
            print_json(item.to_dict())
    elif sys.stdout.isatty():
        _print_table([name.upper() for name in columns], rows, cut_last)
    else:
        for row in rows:
            print("\t".join(row), flush=True)


def limited(items: Iterable[Item], limit: int | None, empty: str) -> Iterator[Item]:
    """The first `limit` items, or all. Says so on standard error if there is none."""
    count = 0
    for count, item in enumerate(items, 1):
        yield item
        if count == limit:
            return
    if not count:
        tell(empty)


def _cell(value: object) -> str:
    return "-" if value is None else printable(str(value))


def _print_table(headings: list[str], rows: Iterator[list[str]], cut_last: bool) -> None:
    first = list(islice(rows, _ROWS_MEASURED))
    if not first:
        return
    columns = list(zip(headings, *first, strict=True))[:-1]
    widths = [min(max(map(cell_len, column)), _WIDEST_PADDING) for column in columns]
    terminal_width = shutil.get_terminal_size().columns

    def line(row: list[str]) -> str:
        *cells, last = row
        start = "".join(
            cell + " " * (width - cell_len(cell)) + _GAP
            for cell, width in zip(cells, widths, strict=True)
        )
        room = max(terminal_width - cell_len(start), _NARROWEST_LAST)
        if cut_last and cell_len(last) > room:
            last = set_cell_size(last, room - 1) + "…"
        return start + last

    print(styled(line(headings), bold=True))
    for row in chain(first, rows):
        print(line(row))
