"""A lesson is recalled by its id and the strings of its body."""

import orjson

from app.memory.recalling import recalled
from app.search.sources import strings_in

RECALLED_LESSONS = recalled(
    "lessons",
    texts=lambda lesson, body: [lesson.id, *strings_in(body)],
    ref=lambda lesson, _: {"id": lesson.id},
    shown=lambda body: "\n".join(strings_in(body)) or orjson.dumps(body).decode(),
)
