"""Settings, read from `LEDGER_*` environment variables."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.core.errors import SetupError

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/?#@*]+|\*")
_PUBLIC_URL = re.compile(r"https?://[\w.:\[\]-]+(/[\w.~%-]+)*", re.ASCII)


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _refuse_empty(value: object) -> object:
    # An empty variable is usually a template that was not filled in, not a wish for the default.
    if isinstance(value, str) and not value.strip():
        raise ValueError("is empty; give it a value or unset it")
    return value


_NotEmpty = BeforeValidator(_refuse_empty)
_List = Annotated[list[str], NoDecode, BeforeValidator(_split)]
_Positive = Annotated[int, Field(ge=1)]
# PostgreSQL takes no longer time-out.
_Millis = Annotated[int, Field(ge=1, le=2**31 - 1)]
# No shell expands the `~` of a variable that comes from a file.
_Directory = Annotated[Path, _NotEmpty, AfterValidator(Path.expanduser)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LEDGER_", frozen=True, allow_inf_nan=False)

    database_url: Annotated[SecretStr | None, _NotEmpty] = None
    data_dir: _Directory = Field(
        default_factory=lambda: platformdirs.user_data_path("learning-ledger", appauthor=False)
    )
    secret_key: Annotated[SecretStr | None, _NotEmpty] = None

    public_url: Annotated[str | None, _NotEmpty] = None
    cors_origins: _List = []
    trusted_proxies: _List = []
    body_timeout_millis: _Millis = 30_000
    outbound_allow: _List = []

    log_level: Annotated[Literal["info", "warning", "error"], BeforeValidator(str.lower)] = "info"
    metrics_token: Annotated[SecretStr | None, _NotEmpty] = None

    operator_token: Annotated[SecretStr | None, _NotEmpty] = None
    company_quota_bytes: Annotated[int, Field(ge=0, le=2**63 - 1)] = 100 * 2**30

    pool_size: Annotated[int, Field(ge=2)] = 16
    pool_wait_millis: _Millis = 10_000
    statement_timeout_millis: _Millis = 60_000
    lock_timeout_millis: _Millis = 30_000

    retrieval_slots: _Positive = 8
    retrieval_wait_millis: Annotated[int, Field(ge=0)] = 2_000
    embedding_model: Annotated[str | None, _NotEmpty] = None

    activity_seconds: Annotated[float, Field(gt=0)] = 2
    heartbeat_seconds: Annotated[float, Field(gt=0)] = 300
    snapshot_days: Annotated[float, Field(gt=0)] = 30
    image_dir: _Directory | None = None
    images_kept: _Positive = 3

    @field_validator("public_url")
    @classmethod
    def _require_url(cls, url: str | None) -> str | None:
        if url and not _PUBLIC_URL.fullmatch(url := url.rstrip("/")):
            raise ValueError("must be a URL such as https://example.com/ledger")
        return url

    @field_validator("cors_origins")
    @classmethod
    def _require_origins(cls, given: list[str]) -> list[str]:
        # Browsers send exactly this form, so any other would silently match nothing.
        origins = [origin.lower().rstrip("/") for origin in given]
        for origin in origins:
            if not _ORIGIN.fullmatch(origin):
                raise ValueError(f"{origin!r} is not an origin such as https://console.example")
        return origins

    @field_validator("metrics_token")
    @classmethod
    def _require_bearer_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token and not re.fullmatch(r"[!-~]{16,2048}", token.get_secret_value()):
            raise ValueError("must be 16 to 2048 ASCII characters, with no space")
        return token

    @field_validator("operator_token")
    @classmethod
    def _require_own_token(cls, token: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if token and not re.fullmatch(r"[!-~]{32,2048}", token.get_secret_value()):
            raise ValueError("must be 32 to 2048 ASCII characters, with no space")
        if token and token == info.data.get("metrics_token"):
            raise ValueError("must differ from LEDGER_METRICS_TOKEN, which every scraper holds")
        return token

    @field_validator("trusted_proxies", "outbound_allow")
    @classmethod
    def _require_networks(cls, networks: list[str]) -> list[str]:
        for network in networks:
            ipaddress.ip_network(network)
        return networks


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as failure:
        error = failure.errors(include_input=False)[0]
        rule = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
        raise SetupError(f"LEDGER_{str(error['loc'][0]).upper()}: {rule}") from None
