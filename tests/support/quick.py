"""What `scripts/test --quick` runs: every feature's own tests, in this process and on SQLite."""

from pathlib import Path

_TESTS = Path(__file__).parents[1]
# They start processes or a browser, or try everything with everything.
_SLOW_PLACES = """
    cli client console frameworks fuzz generated_client manual performance promises scale_out
    service audit/test_faults.py identity/test_matrix.py identity/test_login_limits.py
"""
_SLOW_NAMES = ("model", "races", "command", "meaning", "isolation", "copies", "folder")
_SLOW_FIXTURES = {"serve", "fresh", "spare", "postgresql_url", "superuser_url", "cluster"}


def leaves_out(path):
    is_listed = any(path == _TESTS / place for place in _SLOW_PLACES.split())
    return is_listed or (path.name.startswith("test_") and any(n in path.name for n in _SLOW_NAMES))


def takes(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    on_postgresql = any(isinstance(each, str) and each == "postgresql" for each in parameters)
    return not on_postgresql and _SLOW_FIXTURES.isdisjoint(item.fixturenames)
