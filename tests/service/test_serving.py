"""Real server processes: the demo, workers, logs, metrics and stopping."""

import asyncio
import json
import re
import signal
from collections import Counter
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.api import Client, http_client, refused, succeeded
from tests.support.deployment import SECRET
from tests.support.processes import ROOT, eventually
from tests.support.samples import context

pytestmark = pytest.mark.sqlite

METRICS_TOKEN = "a-token-for-the-scraper"
SCRAPER = {"Authorization": f"Bearer {METRICS_TOKEN}"}
MARKER = "zq7marker"


def demo_key(server):
    return Client(server.http, re.search(r"LEDGER_TOKEN=(\S+)", server.output)[1])


async def contexts_of(admin):
    return (await admin.ok("/company/learning/query", query={"kind": "context"}))["page"]["entries"]


def request_counts(response):
    families = {each.name: each for each in text_string_to_metric_families(response.text)}
    return Counter(
        {
            tuple(sample.labels[n] for n in ("method", "route", "status", "code")): sample.value
            for sample in families["ledger_requests"].samples
            if sample.name.endswith("_total")
        }
    )


async def begin_upload(server, client, body):
    """A request that the server is waiting on, with none of its body sent."""
    reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(server.url).port)
    headers = client.headers | {"Host": "x", "Content-Length": len(body), "Expect": "100-continue"}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    writer.write(f"POST /api/v1/learning/contexts HTTP/1.1\r\n{lines}\r\n".encode())
    assert b" 100 " in await reader.readuntil(b"\r\n\r\n")
    return reader, writer


async def test_the_demo_in_memory_answers_the_curl_lines_and_leaves_no_file(fresh, serve):
    server = await serve(fresh.configured(database_url="memory://", secret_key=None), "--demo")
    readme = re.findall(r"```sh\n(curl .*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    greeting = re.search(r"curl .*?\n\n", server.output, re.DOTALL)[0]
    answers = []
    for example in [greeting, *readme]:
        shell = await asyncio.create_subprocess_shell(
            f"LEDGER_TOKEN={demo_key(server).secret}\n"
            + example.replace("http://127.0.0.1:8000", server.url),
            stdout=asyncio.subprocess.PIPE,
        )
        answers.append(json.loads((await shell.communicate())[0]))
    greeted, tools, issued = answers
    assert greeted["company_id"] == "demo"
    assert tools["page"]["entries"]
    succeeded(await Client(server.http, issued["secret"]).get("/identity"))
    assert not fresh.settings().data_dir.exists()


async def test_a_second_demo_keeps_the_company_and_ctrl_c_is_clean(fresh, serve):
    first = await serve(fresh, "--demo")
    contexts = await contexts_of(demo_key(first))
    assert await first.stop(signal.SIGINT) == 0
    assert {line["level"] for line in first.log} == {"info"}
    left = {path.name for path in fresh.settings().data_dir.iterdir()}
    assert left == {"ledger.sqlite3", "ledger.sqlite3-lock"}

    second = await serve(fresh, "--demo")
    assert await contexts_of(demo_key(second)) == contexts != []


async def test_logs_and_metrics_tell_of_requests_and_hold_nothing_from_them(
    deployment, dana, serve
):
    server = await serve(deployment.configured(metrics_token=METRICS_TOKEN))
    dana = dana.through(server.http)
    await dana.ok("/learning/contexts", id=MARKER, context=context(task=MARKER))
    missing = await dana.get(f"/learning/contexts/{MARKER}-2")
    await dana.post("/learning/contexts", **{MARKER: MARKER})
    await dana.get("/identity", **{MARKER: MARKER})
    await Client(server.http, MARKER).get("/identity")
    await server.http.request("PROPFIND", f"/{MARKER}")
    await server.http.get(f"/docs/assets/{MARKER}")
    _, hanging_up = await begin_upload(server, dana, MARKER)
    hanging_up.close()

    refused(await server.http.get("/metrics"), 401)
    refused(await server.http.get("/metrics", headers=dana.headers), 401)
    scraped = await server.http.get("/metrics", headers=SCRAPER)
    counts = request_counts(scraped)
    assert counts["POST", "/api/v1/learning/contexts", "200", ""] == 1
    assert counts["GET", "/api/v1/learning/contexts/{id}", "404", "record_not_found"] == 1
    assert counts["GET", "/docs/assets/{path}", "404", "not_found"] == 1
    assert counts["GET", "/metrics", "401", "unauthorized"] == 2
    assert counts["other", "none", "404", "not_found"] == 1

    assert await server.stop() == 0
    (line,) = (x for x in server.log if x["request_id"] == missing.headers["x-request-id"])
    assert (line["route"], line["status"]) == ("/api/v1/learning/contexts/{id}", 404)
    assert (line["code"], line["credential_id"]) == ("record_not_found", dana.credential["id"])
    assert {line["level"] for line in server.log} == {"info"}
    for private in (MARKER, dana.secret, SECRET, METRICS_TOKEN):
        assert private not in server.output + scraped.text


async def test_there_are_no_metrics_by_default(running):
    refused(await running.http.get("/metrics", headers=SCRAPER), 404, "not_found")


async def test_any_worker_reports_the_requests_of_all_and_sigterm_stops_them(
    deployment, serve, tmp_path
):
    watched = deployment.configured(metrics_token=METRICS_TOKEN).with_variables(TMPDIR=tmp_path)
    server = await serve(watched, "--workers", 2)
    sent = 0

    async def both_workers_have_counted():
        nonlocal sent
        async with http_client(base_url=server.url) as http:
            await asyncio.gather(*(http.get("/health") for _ in range(10)))
        sent += 10
        return len(list(tmp_path.glob("*/counter_*.db"))) == 2

    await eventually(both_workers_have_counted)

    async def all_are_reported():
        counts = request_counts(await server.http.get("/metrics", headers=SCRAPER))
        return counts["GET", "/health", "200", ""] == sent

    await eventually(all_are_reported)
    assert await server.stop() == 0
    assert {line["level"] for line in server.log} == {"info"}
    assert list(tmp_path.iterdir()) == []


async def test_sigterm_lets_a_request_finish_and_refuses_one_that_does_not(deployment, dana, serve):
    server = await serve(deployment)
    body = json.dumps({"contract_version": 1, "id": "late", "context": context()}).encode()
    (finishing, sender), (stalled, silent) = [await begin_upload(server, dana, body) for _ in "ab"]

    async def takes_no_connection():
        try:
            _, writer = await asyncio.open_connection("127.0.0.1", urlsplit(server.url).port)
        except ConnectionError:
            return True
        writer.close()
        return False

    stopped = asyncio.create_task(server.stop())
    await eventually(takes_no_connection)
    sender.write(body)
    assert (await finishing.read()).startswith(b"HTTP/1.1 200 ")
    assert re.match(rb"HTTP/1.1 503 .*storage_unavailable", await stalled.read(), re.DOTALL)
    assert await stopped == 0
    succeeded(await dana.get("/learning/contexts/late"))
    sender.close()
    silent.close()
