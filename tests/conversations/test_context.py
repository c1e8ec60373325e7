from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from app.conversations.window import Outline, choose
from tests.support.conversations import assistant, calls, failure, result, seqs, summary, user


async def test_an_unknown_thread_has_an_empty_context(chat):
    empty = {"summary": None, "messages": [], "open_calls": [], "more": False}
    assert await chat.context() == {"contract_version": 1, **empty}


async def test_it_is_the_latest_summary_and_the_other_rows_after_what_that_covers(chat):
    rows = await chat.append(
        user(), assistant(), summary(1), user(), assistant(), summary(2, "latest"), user()
    )

    context = await chat.context()
    assert context["summary"] == rows[5]
    assert (context["messages"], context["more"]) == ([rows[3], rows[4], rows[6]], False)


async def test_it_reaches_back_for_a_call_and_its_other_results(chat):
    await chat.append(user(), calls("a", "b"), result("a"), user("unrelated"), result("b"))
    await chat.append(summary(4), assistant())

    context = await chat.context()
    assert (seqs(context["messages"]), context["more"]) == ([2, 3, 5, 7], False)


async def test_each_result_follows_its_call_directly(chat):
    await chat.append(calls("a"), user("Hurry up"), calls("b"), result("b"), user(), result("a"))

    assert seqs((await chat.context())["messages"]) == [1, 6, 2, 3, 4, 5]


async def test_open_calls_are_named_until_they_are_closed(chat):
    await chat.append(calls("a", "b"), result("a"), summary(2), calls("c", tool="fetch"))
    open_calls = [{"id": "b", "tool": "search"}, {"id": "c", "tool": "fetch"}]
    assert (await chat.context())["open_calls"] == open_calls

    await chat.append(*(failure(call["id"], tool=call["tool"]) for call in open_calls))
    context = await chat.context()
    assert (context["open_calls"], seqs(context["messages"])) == ([], [1, 2, 5, 4, 6])


async def test_the_limit_keeps_the_newest_rows_and_never_parts_a_result_from_its_call(chat):
    await chat.append(user(), calls("a", "b"), result("a"), result("b"), assistant())

    for limit, expected in {1: [5], 3: [5], 4: [2, 3, 4, 5], 5: [1, 2, 3, 4, 5]}.items():
        context = await chat.context(limit=limit)
        assert (seqs(context["messages"]), context["more"]) == (expected, limit < 5)


async def test_the_newest_call_with_its_results_may_pass_the_limit(chat):
    await chat.append(user(), calls("a", "b"), result("a"), result("b"))
    context = await chat.context(limit=1)
    assert (seqs(context["messages"]), context["more"]) == ([2, 3, 4], True)

    await chat.append(summary(1))
    context = await chat.context(limit=1)
    assert (seqs(context["messages"]), context["more"]) == ([2, 3, 4], False)


async def test_what_was_said_between_a_call_and_its_result_stays_with_them(chat):
    stop = user("Stop, do not send it")
    await chat.append(user(), calls("a", "b"), result("a"), stop, result("b"))

    for limit in (1, 3, 4):
        context = await chat.context(limit=limit)
        assert (seqs(context["messages"]), context["more"]) == ([2, 3, 5, 4], True)


async def test_a_late_result_brings_every_row_since_its_call_or_the_summary(chat):
    await chat.append(user(), calls("a"), calls("b"), result("a"), *[user()] * 40, result("b"))
    context = await chat.context(limit=2)
    assert (seqs(context["messages"]), context["more"]) == ([2, 4, 3, 45, *range(5, 45)], True)

    await chat.append(summary(20))
    context = await chat.context(limit=2)
    assert (seqs(context["messages"]), context["more"]) == ([3, 45, *range(21, 45)], False)


async def test_the_newest_words_are_kept_when_the_rows_since_a_call_overflow_the_page(chat):
    await chat.append(calls("a"))
    for _ in range(5):
        await chat.append(assistant("x" * 1_000_000))
    await chat.append(user("Stop"), result("a"))

    context = await chat.context(limit=1)
    assert (seqs(context["messages"]), context["more"]) == ([1, 8, 3, 4, 5, 6, 7], True)


def test_a_call_whose_results_overflow_the_page_keeps_the_newest():
    rows = [Outline(1, None, 10), Outline(2, 1, 50), Outline(3, 1, 50), Outline(4, 1, 30)]
    assert choose(rows, limit=200, room=100) == [1, 3, 4]


@st.composite
def threads(draw):
    rows = []
    for position in range(1, draw(st.integers(1, 25)) + 1):
        possible_calls = [row.position for row in rows if row.call_position is None]
        call = draw(st.none() | st.sampled_from(possible_calls)) if rows else None
        rows.append(Outline(position, call, draw(st.integers(1, 20))))
    return rows


@given(threads(), st.integers(1, 30), st.integers(40, 400))
def test_any_window_fits_and_has_the_newest_row_and_no_stray_result(rows, limit, room):
    chosen = [rows[position - 1] for position in choose(rows, limit=limit, room=room)]

    assert rows[-1] in chosen
    assert sum(row.size for row in chosen) <= room
    assert chosen[0].call_position is None
    for before, row in pairwise(chosen):
        assert row.call_position in (None, before.anchor)

    newest_left_out = max(set(rows) - set(chosen), default=Outline(0, None, 0))
    older = {row.position for row in chosen if row < newest_left_out}
    if older:  # Only calls, and only for lack of room.
        assert older <= {row.call_position for row in chosen}
        assert sum(row.size for row in rows[min(older) - 1 :]) > room
    elif len(chosen) > limit:  # No shorter end of the thread holds all its calls.
        for start in range(newest_left_out.position + 1, len(rows)):
            assert any(row.anchor <= start for row in rows[start:])
