"""Photographs every view of the demo, in both themes and at two widths.

python -m tests.console.screenshots DIRECTORY
"""

import asyncio
import re
import sys
from contextlib import closing
from pathlib import Path

from playwright.async_api import async_playwright

from tests.console.driver import Console
from tests.console.tour import DESKTOP, PHONE, demo_administrator, tour
from tests.support.api import http_client
from tests.support.browser import launch
from tests.support.processes import Server


async def photograph(server, directory):
    async with async_playwright() as playwright, http_client(base_url=server.url) as http:
        page = await (await launch(playwright)).new_page(viewport=DESKTOP)
        console = Console(page, server.url)
        async for stop in tour(console, await demo_administrator(server, http)):
            name = re.sub(r"\W+", "-", stop.lower()).strip("-")
            is_whole = not await console.dialog.count()
            for size in (PHONE, DESKTOP):
                await page.set_viewport_size(size)
                for theme in ("dark", "light"):
                    await page.emulate_media(color_scheme=theme)
                    path = directory / f"{name}.{theme}.{size['width']}.png"
                    await page.screenshot(path=path, full_page=is_whole)


if __name__ == "__main__":
    with closing(Server({"LEDGER_DATABASE_URL": "memory://"}, "--demo")) as demo:
        asyncio.run(photograph(demo.wait_until_ready(), Path(sys.argv[1])))
