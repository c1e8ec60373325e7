"""Settings, read from `LEDGER_*` environment variables."""

import ipaddress
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.core.errors import SetupError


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


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LEDGER_", frozen=True)

    database_url: Annotated[SecretStr | None, _NotEmpty] = None
    data_dir: Annotated[Path, _NotEmpty] = Field(
        default_factory=lambda: platformdirs.user_data_path("learning-ledger", appauthor=False)
    )
    secret_key: Annotated[SecretStr | None, _NotEmpty] = None

    cors_origins: _List = []
    trusted_proxies: _List = []
    body_timeout_millis: _Positive = 30_000

    pool_size: Annotated[int, Field(ge=2)] = 16
    pool_wait_millis: _Positive = 10_000
    statement_timeout_millis: _Positive = 60_000
    lock_timeout_millis: _Positive = 30_000

    retrieval_slots: _Positive = 8
    retrieval_wait_millis: Annotated[int, Field(ge=0)] = 2_000

    heartbeat_seconds: Annotated[float, Field(gt=0)] = 300
    snapshot_days: Annotated[float, Field(gt=0)] = 30
    image_dir: Annotated[Path | None, _NotEmpty] = None
    images_kept: _Positive = 3

    @field_validator("trusted_proxies")
    @classmethod
    def _require_networks(cls, proxies: list[str]) -> list[str]:
        for proxy in proxies:
            ipaddress.ip_network(proxy)
        return proxies


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as failure:
        error = failure.errors(include_input=False)[0]
        rule = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
        raise SetupError(f"LEDGER_{str(error['loc'][0]).upper()}: {rule}") from None
