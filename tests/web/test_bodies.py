"""From bytes to JSON: sizes, types, encodings and nesting."""

import asyncio
import codecs
import gzip
import json

import pytest

from tests.support.api import SHARED, refused, succeeded
from tests.support.samples import artifact, context

pytestmark = pytest.mark.sqlite

CONTEXTS = "/learning/contexts"
LIMIT = 65_536
DOCUMENT = {"contract_version": 1, "id": "café", "context": context(task="Rédiger\r\nle résumé")}
TEXT = json.dumps(DOCUMENT, ensure_ascii=False, indent=2)


async def in_chunks(body, size=1000):
    for start in range(0, len(body), size):
        yield body[start : start + size]


async def send_as(client, content_type, body):
    headers = {"Authorization": client.headers["Authorization"]}
    headers |= {"Content-Type": content_type} if content_type else {}
    return await client.http.post(f"/api/v1{CONTEXTS}", content=body, headers=headers)


@pytest.mark.parametrize("framing", [bytes, in_chunks])
async def test_the_limit_is_inclusive_chunked_or_not(dana, framing):
    refused(await dana.send(CONTEXTS, framing(TEXT.encode().ljust(LIMIT + 1))), 413)
    refused(await dana.get(f"{CONTEXTS}/café"), 404)
    succeeded(await dana.send(CONTEXTS, framing(TEXT.encode().ljust(LIMIT))))


async def test_reading_stops_at_the_limit(dana):
    sent = 0

    async def far_too_much():
        nonlocal sent
        while sent < 100 * LIMIT:
            sent += 1024
            yield b" " * 1024

    refused(await dana.send(CONTEXTS, far_too_much()), 413)
    assert sent == LIMIT + 1024


async def test_a_character_may_be_split_between_chunks(dana):
    entry = succeeded(await dana.send(CONTEXTS, in_chunks(TEXT.encode(), size=1)))["entry"]
    assert entry["id"] == "café"


async def test_a_body_that_stalls_is_refused_and_its_connection_closed(in_memory):
    async def stalling():
        yield b"{"
        await asyncio.Event().wait()

    hasty = in_memory.configured(body_timeout_millis=50)
    async with hasty.running() as running, running.company() as company:
        response = await company.admin.send("/credentials", stalling())
    refused(response, 400, naming="within 0.05 seconds")
    assert response.headers["connection"] == "close"


@pytest.mark.parametrize(
    "content_type",
    ["application/json; charset=UTF-8", 'Application/JSON;charset="utf8"', "application/json;v=1"],
)
async def test_a_body_saved_on_windows_gives_the_same_result(dana, content_type):
    plain = succeeded(await dana.send(CONTEXTS, TEXT.encode()))
    saved = codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode() + b"\r\n"
    assert succeeded(await send_as(dana, content_type, saved)) == plain


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (TEXT.encode("utf-16"), "UTF-16"),
        (TEXT.replace("é", "e").encode("utf-16-le"), "UTF-8"),
        (TEXT.encode("utf-16-be"), "UTF-16"),
        (TEXT.encode("utf-32"), "must be UTF-8"),
        (TEXT.encode("cp1252"), "Windows-1252"),
        (gzip.compress(TEXT.encode(), mtime=0), "compressed"),
        (TEXT.replace("é", "\ud83d").encode(errors="surrogatepass"), "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_another_encoding_is_named(dana, body, named):
    refused(await dana.send(CONTEXTS, body), 400, "invalid_request", naming=named)


@pytest.mark.parametrize(
    ("content_type", "named"),
    [
        (None, "missing"),
        ("application/x-www-form-urlencoded", "application/x-www-form-urlencoded"),
        ("text/plain; application/json", "text/plain"),
        ("application/json-seq", "application/json-seq"),
        ("application/json; charset=ISO-8859-1", "ISO-8859-1"),
    ],
)
async def test_another_type_is_named(dana, content_type, named):
    refused(await send_as(dana, content_type, TEXT.encode()), 400, naming=named)


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("", "line 1, column 1"),
        ('{\n"id": "cut', "line 2, column 7"),
        (TEXT + "{}", "not valid JSON"),
        ("{'id': 1}", "not valid JSON"),
        ("[]", "body: must be an object"),
        ("null", "body: must be an object"),
        ('{"id": "a", "id": "b"}', "id: is given more than once"),
        ('{"\\ud800": 1, "\\ud800": 2}', "is given more than once"),
        ("[" * 60_000, "64 levels"),
        ("9" * 60_000, "digits"),
    ],
    ids=lambda value: value[:20],
)
async def test_malformed_json_says_what_is_wrong(dana, body, named):
    refused(await dana.send(CONTEXTS, body), 400, "invalid_request", naming=named)


def nested_to(depth):
    """An artifact whose request nests so deep. The body, it and its schema are three levels."""
    value = []
    for _ in range(depth - 4):
        value = [value]
    return artifact(input_schema={"const": value})


async def test_nesting_stops_at_64_levels(company, dana):
    too_deep = await dana.post("/tools/artifacts", scope=SHARED, artifact=nested_to(65))
    refused(too_deep, 400, naming="64 levels")
    deepest = nested_to(64)
    await dana.ok("/tools/artifacts", scope=SHARED, artifact=deepest)
    resource = {"kind": "tool_artifact", "id": deepest["id"], "scope": SHARED}
    read = await company.admin.ok("/company/learning/read", resource=resource)
    assert read["details"]["record"]["proposal"]["input_schema"] == deepest["input_schema"]


async def test_brackets_in_text_are_not_nesting(dana):
    await dana.ok(CONTEXTS, id="brackets", context=context(task="[{" * 100))
