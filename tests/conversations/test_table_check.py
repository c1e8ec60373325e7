"""Each alteration is made in a transaction that is rolled back once the check has seen it."""

import pytest

from app.conversations.table_check import check_memory_table
from app.core.errors import SetupError
from tests.support.conversations import Conversation, user

WHO = "CHECK (who IN ('user', 'assistant', 'tool', 'summary'))"
LINK = "FOREIGN KEY(company_id, thread_id) REFERENCES threads (company_id, id)"
OPTIONAL = {"text": "BLOB", "data": "BLOB", "run": "TEXT", "owner": "TEXT"}
ALTER = "ALTER TABLE messages"
FUNCTION = "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {}; END $$"
TRIGGER = "CREATE TRIGGER t BEFORE INSERT ON {} FOR EACH ROW EXECUTE FUNCTION f()"


def rebuilt(old, new):
    """SQLite alters a table by making it anew."""

    def rebuild(connection):
        sql = "SELECT sql FROM sqlite_master WHERE name = 'messages'"
        definition = connection.exec_driver_sql(sql).scalar_one()
        assert old in definition
        connection.exec_driver_sql("DROP TABLE messages")
        connection.exec_driver_sql(definition.replace(old, new))

    return [rebuild]


def who_check(new):
    replaced = f"{ALTER} DROP CONSTRAINT messages_who, ADD CONSTRAINT messages_who {new}"
    return rebuilt(WHO, new), [replaced]


def both(*statements):
    return statements, statements


def required(column, declared):
    old = f"\t{column} {declared},"
    return rebuilt(old, f"{old[:-1]} NOT NULL,"), [f"{ALTER} ALTER {column} SET NOT NULL"]


# What the finding says, then how SQLite and PostgreSQL come to it.
FAULTS = [
    ("messages: the table is missing", *both("DROP TABLE messages")),
    (
        "messages.who: must be limited to the four values; add CHECK",
        rebuilt(f"CONSTRAINT messages_who {WHO},", ""),
        [f"{ALTER} DROP CONSTRAINT messages_who"],
    ),
    ("messages.who: must be limited", *who_check(WHO.replace("'tool'", "'tool', 'system'"))),
    ("messages.who: must be limited", *who_check(WHO.replace("'tool', ", ""))),
    ("messages.who: must be limited", *who_check(WHO.replace("'))", "') OR 1 = 1)"))),
    (
        "messages.who: must be required; set it NOT NULL",
        rebuilt("who TEXT NOT NULL", "who TEXT"),
        [f"{ALTER} ALTER who DROP NOT NULL"],
    ),
    (
        "messages.text: its type is VARCHAR(200); change it to",
        rebuilt("text BLOB", "text VARCHAR(200)"),
        [f"{ALTER} ALTER text TYPE varchar(200)"],
    ),
    (
        "messages.text: the check short is not the engine's",
        rebuilt(WHO, f"{WHO}, CONSTRAINT short CHECK (length(text) < 200)"),
        [f"{ALTER} ADD CONSTRAINT short CHECK (length(text) < 200)"],
    ),
    *(
        (f"messages.{column}: must be optional; drop its NOT NULL", *required(column, declared))
        for column, declared in OPTIONAL.items()
    ),
    *(
        (f"messages.{column}: the column is missing; put", *both(f"{ALTER} DROP COLUMN {column}"))
        for column in OPTIONAL
    ),
    (
        "messages.thread_id: must be required",
        rebuilt("thread_id BLOB NOT NULL", "thread_id BLOB"),
        [f"{ALTER} DROP CONSTRAINT messages_key", f"{ALTER} ALTER thread_id DROP NOT NULL"],
    ),
    (
        "messages.thread_id: must be linked to its thread; add FOREIGN KEY",
        rebuilt(LINK, "CHECK (1)"),
        [f"{ALTER} DROP CONSTRAINT messages_thread"],
    ),
    (
        "messages.thread_id: its link changes rows",
        rebuilt(LINK, f"{LINK} ON DELETE CASCADE"),
        ["SET LOCAL row_security = on", f"{ALTER} ADD {LINK} ON DELETE CASCADE"],
    ),
    (
        "messages.mood: the engine does not write this column; make it nullable",
        rebuilt("text BLOB", "text BLOB, mood TEXT NOT NULL"),
        [f"{ALTER} ADD mood text NOT NULL"],
    ),
    (
        "the trigger t on messages can write the table",
        ["CREATE TRIGGER t AFTER INSERT ON messages BEGIN UPDATE messages SET run = 'x'; END"],
        [FUNCTION.format("NEW.run := 'x'; RETURN NEW"), TRIGGER.format("messages")],
    ),
    (
        "the trigger t on heads can write the table",
        ['CREATE TRIGGER t AFTER INSERT ON heads BEGIN delete from "Messages"; END'],
        [FUNCTION.format("DELETE FROM public.messages; RETURN NEW"), TRIGGER.format("heads")],
    ),
    ("the rule r on messages", None, ["CREATE RULE r AS ON INSERT TO messages DO INSTEAD NOTHING"]),
    ("the rule r on heads", None, ["CREATE RULE r AS ON INSERT TO heads DO DELETE FROM messages"]),
]
HARMLESS = [
    both(),
    both(f"{ALTER} ADD mood text"),
    both(f"{ALTER} ADD mood text NOT NULL DEFAULT 'calm'"),
    both(f"{ALTER} ADD mood text CHECK (mood <> 'text')"),
    (
        ["CREATE TRIGGER t AFTER INSERT ON heads BEGIN SELECT count(*) FROM messages; END"],
        [FUNCTION.format("PERFORM count(*) FROM messages; RETURN NEW"), TRIGGER.format("heads")],
    ),
]


async def findings_after(store, on_sqlite, on_postgresql):
    def alter_and_check(connection):
        for step in on_sqlite if store.dialect == "sqlite" else on_postgresql:
            step(connection) if callable(step) else connection.exec_driver_sql(step)
        findings = check_memory_table(connection)
        connection.rollback()
        return findings

    return await store.administer(alter_and_check)


async def test_each_fault_has_its_finding_and_harmless_additions_have_none(fresh):
    async with fresh.running() as running:
        for wording, on_sqlite, on_postgresql in FAULTS:
            if on_sqlite is None and fresh.dialect == "sqlite":
                continue
            findings = await findings_after(running.store, on_sqlite, on_postgresql)
            assert any(wording in finding for finding in findings), (wording, findings)
            assert all(finding.startswith("T7007 memory-table") for finding in findings)
        for alteration in HARMLESS:
            assert await findings_after(running.store, *alteration) == []


async def test_a_fault_fails_db_check_and_start_up_where_an_added_column_does_not(fresh):
    async def alter(store, sql):
        await store.administer(lambda connection: connection.exec_driver_sql(sql))

    async with fresh.running() as running:
        await alter(running.store, f"{ALTER} ADD mood text")
    async with fresh.running() as running:
        assert await running.store.check_schema() == []
        async with running.company() as company:
            await Conversation(await company.key("engine")).append(user())
        await alter(running.store, f"{ALTER} DROP COLUMN run")

    checked = fresh.command("db", "check")
    assert checked.returncode == 1
    assert checked.stdout.startswith("T7007 memory-table: messages.run: the column is missing")
    with pytest.raises(SetupError, match=r"T7007 memory-table: messages\.run"):
        async with fresh.running():
            pass
