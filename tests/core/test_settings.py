import re
from pathlib import Path

import pytest

from app.core.errors import SetupError
from app.core.settings import Settings, load_settings
from tests.support.processes import ROOT


@pytest.mark.parametrize(
    ("name", "value", "rule"),
    [
        ("LEDGER_DATABASE_URL", "", "is empty"),
        ("LEDGER_DATA_DIR", " ", "is empty"),
        ("LEDGER_IMAGE_DIR", "", "is empty"),
        ("LEDGER_SECRET_KEY", "", "is empty"),
        ("LEDGER_POOL_SIZE", "1", "greater than or equal to 2"),
        ("LEDGER_POOL_SIZE", "many", "integer"),
        ("LEDGER_LOCK_TIMEOUT_MILLIS", str(2**31), "less than or equal to"),
        ("LEDGER_HEARTBEAT_SECONDS", "inf", "finite"),
        ("LEDGER_CORS_ORIGINS", "console.example", "not an origin"),
        ("LEDGER_CORS_ORIGINS", "https://console.example/app", "not an origin"),
        ("LEDGER_TRUSTED_PROXIES", "proxy.example", "IPv4 or IPv6"),
        ("LEDGER_OUTBOUND_ALLOW", "idp.example", "IPv4 or IPv6"),
        ("LEDGER_LOG_LEVEL", "loud", "'info'"),
        ("LEDGER_METRICS_TOKEN", "short", "16 to"),
        ("LEDGER_OPERATOR_TOKEN", "x" * 31, "32 to"),
        ("LEDGER_COMPANY_QUOTA_BYTES", "-1", "greater than or equal to 0"),
    ],
)
def test_a_bad_value_is_refused_by_name(monkeypatch, name, value, rule):
    monkeypatch.setenv(name, value)
    with pytest.raises(SetupError, match=f"^{name}: .*{rule}"):
        load_settings()


def test_the_scrapers_token_cannot_be_the_operators(monkeypatch):
    for name in ("LEDGER_METRICS_TOKEN", "LEDGER_OPERATOR_TOKEN"):
        monkeypatch.setenv(name, "x" * 32)
    with pytest.raises(SetupError, match=r"^LEDGER_OPERATOR_TOKEN: must differ"):
        load_settings()


def test_values_are_read_as_people_write_them(monkeypatch):
    monkeypatch.setenv("LEDGER_CORS_ORIGINS", "https://Console.example/, http://localhost:5173")
    monkeypatch.setenv("LEDGER_TRUSTED_PROXIES", "127.0.0.0/8 ::1")
    monkeypatch.setenv("LEDGER_DATA_DIR", "~/ledger")
    monkeypatch.setenv("LEDGER_LOG_LEVEL", "WARNING")
    settings = load_settings()
    assert settings.cors_origins == ["https://console.example", "http://localhost:5173"]
    assert settings.trusted_proxies == ["127.0.0.0/8", "::1"]
    assert settings.data_dir == Path.home() / "ledger"
    assert settings.log_level == "warning"


def test_the_docs_list_every_setting_once_with_its_default():
    page = (ROOT / "docs/configuration.md").read_text()
    rows = re.findall(r"^\| `LEDGER_(\w+)` \| (.*?) \|", page, re.MULTILINE)
    assert sorted(name.lower() for name, _ in rows) == sorted(Settings.model_fields)
    for name, documented in rows:
        default = Settings.model_fields[name.lower()].default
        if isinstance(default, int | float | str):
            assert documented == f"`{default}`", name
