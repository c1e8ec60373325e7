"""Runs the requests that a page of the manual shows."""

import re
from pathlib import Path

from tests.support.api import succeeded

DOCS = Path(__file__).parents[2] / "docs"


async def run_page(name, client):
    """Each answer in order. `<some_digest>` stands for that field of an earlier answer."""
    digests, answers = {}, []
    page = (DOCS / name).read_text()
    for path, body in re.findall(r"```http\nPOST /api/v1(\S+)\n\n(.*?)```", page, re.DOTALL):
        response = await client.send(path, re.sub(r"<(\w+)>", lambda m: digests[m[1]], body))
        answers.append(succeeded(response))
        digests.update(re.findall(r'"(\w+_digest)":"(\w+)"', response.text))
    return answers
