"""Chromium, as the system has it."""

import os
import shutil

NO_BROWSER = "Chromium was not found: install it, or name it in LEDGER_TEST_BROWSER"

_NAMES = ("chromium", "chromium-browser", "google-chrome")
# It then makes no connection of its own accord.
_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


def find_browser():
    named = os.environ.get("LEDGER_TEST_BROWSER")
    return next(filter(None, map(shutil.which, [named] if named else _NAMES)), None)


async def launch(playwright):
    return await playwright.chromium.launch(executable_path=find_browser(), args=_FLAGS)
