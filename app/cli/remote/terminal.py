"""Writing for people. Every stored text passes through `printable` here, on its way out."""

from __future__ import annotations

import os
import sys
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import typer

from app.cli.common import print_json
from app.core.text import printable

if TYPE_CHECKING:
    from learning_ledger.models import Model

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def say(line: str = "", **style: Any) -> None:
    print(styled(printable(line), **style), flush=True)


def styled(text: str, **style: Any) -> str:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return typer.style(text, **style) if style and sys.stdout.isatty() and not plain else text


def conclude(answer: Model, sentence: str, *, as_json: bool) -> None:
    if as_json:
        print_json(answer.to_dict())
    else:
        say(sentence)


def moment(millis: int) -> str:
    try:
        return f"{_EPOCH + timedelta(milliseconds=millis):%Y-%m-%dT%H:%M:%SZ}"
    except OverflowError:
        return str(millis)
