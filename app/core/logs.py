"""Logs are JSON lines on standard error, and hold no content and no secret."""

import logging
import sys
import traceback
from contextvars import ContextVar

import orjson

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "at_millis": int(record.created * 1000),
            "level": record.levelname.lower(),
            "message": record.getMessage().encode(errors="backslashreplace").decode(),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (failure := record.exc_info[1]):
            # Where it happened and not its message, which may quote what a user stored.
            line["exception"] = type(failure).__qualname__
            line["frames"] = [
                f"{frame.filename}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(failure.__traceback__)
            ]
        return orjson.dumps(line).decode()


def log_as_json(level: str) -> None:
    # Each request makes a record, and no line shows where or in which thread that was.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None  # The logging HOWTO names this as the way.
    _log_with(JsonFormatter())
    logging.getLogger("app").setLevel(level.upper())


def log_plainly() -> None:
    """For commands, whose warnings a person reads."""
    _log_with(logging.Formatter("warning: %(message)s"))


def _log_with(formatter: logging.Formatter) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatter)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
