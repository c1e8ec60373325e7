"""T7007: the live memory table has the shape that the engine writes, and no other writer."""

import re
from collections.abc import Iterator
from typing import get_args

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import ReflectedColumn

from app.conversations.schemas import Who
from app.conversations.tables import MESSAGES, THREADS, WHO_CHECK

_TABLE = MESSAGES.name
_LINK = f"FOREIGN KEY (company_id, thread_id) REFERENCES {THREADS.name} (company_id, id)"
_QUOTED = re.compile(r"'((?:[^']|'')*)'")
# As SQLite keeps it, and as PostgreSQL rewrites it, without values, casts or punctuation.
_MEMBERSHIP = ("whoin", "who=anyarray")
_WRITES_THE_TABLE = re.compile(
    rf"""\b(?:into|update(?:\s+or\s+\w+)?|delete\s+from|truncate(?:\s+table)?|copy)
         \s+(?:only\s+)?(?:"?\w+"?\.)?["`'\[]?{_TABLE}\b""",
    re.IGNORECASE | re.VERBOSE,
)
_TRIGGERS_AND_RULES = {
    "sqlite": "SELECT type, name, tbl_name, sql FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": """
        SELECT 'trigger', tgname, tgrelid::regclass::text, prosrc
        FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
        WHERE NOT tgisinternal AND pg_table_is_visible(tgrelid)
        UNION ALL
        SELECT 'rule', rulename, ev_class::regclass::text, pg_get_ruledef(oid)
        FROM pg_rewrite WHERE rulename <> '_RETURN' AND pg_table_is_visible(ev_class)
    """,
}


def check_memory_table(connection: sa.Connection) -> list[str]:
    inspector = sa.inspect(connection)
    if inspector.has_table(_TABLE):
        faults = [
            *_column_faults(inspector),
            *_constraint_faults(inspector),
            *_link_faults(inspector),
            *_other_writers(connection),
        ]
    else:
        faults = [f"{_TABLE}: the table is missing; restore it from a backup or an image"]
    return [f"T7007 memory-table: {fault}" for fault in faults]


def _column_faults(inspector: sa.Inspector) -> Iterator[str]:
    live = {column["name"]: column for column in inspector.get_columns(_TABLE)}
    for wanted in MESSAGES.sql.columns:
        place, found = f"{_TABLE}.{wanted.name}", live.pop(wanted.name, None)
        wanted_type = _type_name(wanted.type, inspector)
        if found is None:
            nulls = "nullable" if wanted.nullable else "NOT NULL"
            yield f"{place}: the column is missing; put it back as {wanted_type}, {nulls}"
            continue
        if (found_type := _type_name(found["type"], inspector)) != wanted_type:
            yield f"{place}: its type is {found_type}; change it to {wanted_type}, with no length"
        if found["nullable"] and not wanted.nullable:
            yield f"{place}: must be required; set it NOT NULL"
        if wanted.nullable and not found["nullable"]:
            yield f"{place}: must be optional; drop its NOT NULL"
    for name, added in live.items():
        if not _fills_itself(added):
            yield (
                f"{_TABLE}.{name}: the engine does not write this column; "
                "make it nullable, give it a default or drop it"
            )


def _type_name(column_type: sa.types.TypeEngine[object], inspector: sa.Inspector) -> str:
    if isinstance(column_type, sa.types.NullType):
        return "unknown"
    return column_type.compile(inspector.dialect).partition(" COLLATE")[0]


def _fills_itself(column: ReflectedColumn) -> bool:
    has_default = str(column["default"] or "NULL").upper() != "NULL"
    return column["nullable"] or has_default or "identity" in column or "computed" in column


def _constraint_faults(inspector: sa.Inspector) -> Iterator[str]:
    checks = inspector.get_check_constraints(_TABLE)
    if not any(_limits_who(check["sqltext"]) for check in checks):
        yield f"{_TABLE}.who: must be limited to the four values; add CHECK ({WHO_CHECK})"
    for check in checks:
        if _limits_who(check["sqltext"]):
            continue
        words = re.findall(r"\w+", re.sub(r"::\w+", "", _QUOTED.sub("", check["sqltext"])).lower())
        for column in MESSAGES.columns:
            if column in words:
                yield (
                    f"{_TABLE}.{column}: the check {check['name'] or check['sqltext']} "
                    "is not the engine's, and could refuse its rows; drop it"
                )


def _limits_who(condition: str) -> bool:
    form = re.sub(r'::\w+|[\s,()\[\]"]', "", _QUOTED.sub("", condition)).lower()
    return form in _MEMBERSHIP and set(_QUOTED.findall(condition)) == set(get_args(Who))


def _link_faults(inspector: sa.Inspector) -> Iterator[str]:
    links = [
        link
        for link in inspector.get_foreign_keys(_TABLE)
        if link["referred_table"] == THREADS.name
        and link["constrained_columns"] == ["company_id", "thread_id"]
    ]
    if not links:
        yield f"{_TABLE}.thread_id: must be linked to its thread; add {_LINK}"
    for link in links:
        actions = {link.get("options", {}).get(event) for event in ("ondelete", "onupdate")}
        if actions - {None, "NO ACTION", "RESTRICT"}:
            yield f"{_TABLE}.thread_id: its link changes rows by itself; replace it with {_LINK}"


def _other_writers(connection: sa.Connection) -> Iterator[str]:
    """Any trigger or rule on the table counts, since its body may call what cannot be seen here."""
    found = connection.execute(sa.text(_TRIGGERS_AND_RULES[connection.dialect.name]))
    for sort, name, table, body in found:
        if table.lower() == _TABLE or _WRITES_THE_TABLE.search(body):
            yield (
                f"{_TABLE}: the {sort} {name} on {table} can write the table, "
                f"which only the engine may; drop the {sort}"
            )
