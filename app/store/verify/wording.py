"""How a finding names its item, and what it tells the reader to do."""

from datetime import datetime, timedelta
from typing import Any

from app.store.database.statement import Values
from app.store.ledger.rows import LedgerRow
from app.store.tables.declarations import Table

RESTORE = (
    "Keep a copy of the database, and find out who or what wrote to it. Then restore the company "
    "from an image or a backup that verifies, with the newest tombstone file."
)
REBUILD = (
    "This table is computed from others, so searches, lists or counts may be wrong. If nothing "
    "else is reported, no data is lost: dump the company to an image and load that, which "
    "computes the table again."
)
COMPARE_HISTORY = (
    "If you restored the company since taking this checkpoint, take a new one. Otherwise keep the "
    "checkpoint and a copy of the database as evidence, and restore from an image or a backup "
    "that agrees with the checkpoint."
)
CHECK_THE_COPY = (
    "Try another copy of the checkpoint, since this one may have been edited. If all fail, the "
    "company was made anew or its key was replaced: find out by whom."
)

TREE = "the tree that checkpoints sign"
STORED_CHECKPOINT = "the company's latest checkpoint"
GIVEN_CHECKPOINT = "the checkpoint that you gave"

_LONGEST_VALUE = 200
# Beside a table's key, these say which row is meant, and hold no content.
_TELLING = {"kind", "id", "subject", "subject_id", "username", "thread_id"}
_WORDS = {
    "table_name": "table",
    "namespace": "project",
    "agent_key": "agent",
    "user_id": "user",
    "subject_id": "subject",
    "thread_id": "thread",
}


def whole_table(table: Table[Any]) -> str:
    return f"the table `{table.name}`"


def stored_row(table: Table[Any], values: Values) -> str:
    """As in `bookmark (project "billing", agent "clerk", id "currency")`."""
    named = {
        _WORDS.get(column, column): value
        for column, value in zip(table.columns, values, strict=True)
        if column in _TELLING or column in table.key
    }
    return _described(_noun(table.name), **named)


def lost_row(table_name: object, writer: str | None) -> str:
    """Nothing is left of it but the ledger's word."""
    return f"{_noun(str(table_name))} written by {writer or 'the ledger'}"


def ledger_row(row: LedgerRow) -> str:
    return _described(
        "ledger row",
        kind=row.kind,
        time=_time(row.created_at),
        project=row.namespace,
        agent=row.agent_key,
        user=row.user_id or row.turn_user_id,
        change=row.candidate_id,
    )


def history(project_id: str, agent_id: str, user_id: str | None) -> str:
    if not (project_id or agent_id or user_id):
        return "the company's own history"
    return _described("history", project=project_id, agent=agent_id, user=user_id)


def _described(noun: str, /, **names: object) -> str:
    shown = [
        f'{word} "{value[:_LONGEST_VALUE]}"' if isinstance(value, str) else f"{word} {value}"
        for word, value in names.items()
        if value and isinstance(value, str | int)
    ]
    return f"{noun} ({', '.join(shown)})" if shown else noun


def _noun(table_name: str) -> str:
    return table_name[:_LONGEST_VALUE].removesuffix("s").replace("_", " ")


def _time(millis: int) -> str | None:
    try:
        return f"{datetime(1970, 1, 1) + timedelta(milliseconds=millis):%Y-%m-%d %H:%M:%S} UTC"
    except OverflowError:
        return None
