"""The console's files, without a browser."""

import pytest

from tests.support.api import refused

pytestmark = pytest.mark.sqlite


@pytest.mark.parametrize("path", ["/", "/console/"])
async def test_near_addresses_lead_to_the_console(running, path):
    response = await running.http.get(path, follow_redirects=True)
    assert (response.status_code, response.url.path) == (200, "/console")


@pytest.mark.parametrize(
    ("path", "media_type"),
    [
        ("/console", "text/html"),
        ("/console/static/main.js", "text/javascript"),
        ("/console/static/styles/base.css", "text/css"),
        ("/console/static/logo.svg", "image/svg+xml"),
    ],
)
async def test_every_file_comes_under_a_strict_policy(running, path, media_type):
    headers = (await running.http.get(path)).headers
    assert headers["Content-Type"].partition(";")[0] == media_type
    policy = dict(part.split(" ", 1) for part in headers["Content-Security-Policy"].split("; "))
    assert policy.pop("require-trusted-types-for") == "'script'"
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}


@pytest.mark.parametrize("name", ["missing.js", "views", "%2e%2e/routes.py", "%00", "n" * 300])
async def test_nothing_but_its_files_is_served(running, name):
    refused(await running.http.get(f"/console/static/{name}"), 404, "not_found")
