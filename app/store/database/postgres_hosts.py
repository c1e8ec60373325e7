"""Connecting to the first of a URL's hosts that will do, or saying why none does."""

import math
import ssl
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import asyncpg

from app.core.errors import StorageUnavailable
from app.store.database.postgres_connection import unavailable
from app.store.database.postgres_url import INVALID, PostgresUrl

if TYPE_CHECKING:
    from app.store.database.postgres_link import Driver

# A host that was silent is tried last for this long, or every new connection would wait for it.
_SHUNNED_SECONDS = 30
# A caller may give up before the time-out does, as the readiness probe will.
_SILENT_SECONDS = 2
_TRY_THE_NEXT = (OSError, asyncpg.CannotConnectNowError, asyncpg.TargetServerAttributeNotMatched)
_FINAL = (ValueError, OverflowError, asyncpg.PostgresError, asyncpg.InterfaceError)


class Unreachable(StorageUnavailable):
    """Its message is for clients, and its `explanation` for the operator."""

    def __init__(self, failure: Exception, explanation: str) -> None:
        if isinstance(failure, ssl.SSLCertVerificationError):
            super().__init__("the database is unavailable: its certificate was refused")
        else:
            super().__init__(unavailable(failure).message)
        self.explanation = explanation


class Hosts:
    def __init__(self, url: PostgresUrl) -> None:
        self._url = url
        self._silent_at = [-math.inf] * len(url.hosts)

    async def connect(self, **options: Any) -> "Driver":
        failures: dict[int, Exception] = {}
        # asyncpg, shown one host at a time, would settle for the first primary.
        for wish in ("standby", "any") if self._url.prefers_standby else (None,):
            for number in self._in_order():
                try:
                    return await self._connect(number, target_session_attrs=wish, **options)
                except _TRY_THE_NEXT as failure:
                    failures[number] = failure
                except _FINAL as failure:
                    raise Unreachable(failure, self._explain({number: failure})) from None
        raise Unreachable(failures[0], self._explain(failures))

    def _in_order(self) -> list[int]:
        since = time.monotonic() - _SHUNNED_SECONDS
        return sorted(range(len(self._silent_at)), key=lambda host: self._silent_at[host] > since)

    async def _connect(self, number: int, **options: Any) -> "Driver":
        url, began = self._url, time.monotonic()
        try:
            driver: Driver = await asyncpg.connect(
                url.hosts[number], timeout=url.connect_seconds, **options
            )
        except BaseException as failure:
            if isinstance(failure, TimeoutError) or time.monotonic() - began > _SILENT_SECONDS:
                self._silent_at[number] = time.monotonic()
            raise
        return driver

    def _explain(self, failures: Mapping[int, Exception]) -> str:
        # By number, since a password that was not percent-encoded can end up in a host's name.
        several = len(self._url.hosts) > 1
        reasons = (
            (f"host {number + 1}: " if several else "") + self._reason(failure)
            for number, failure in sorted(failures.items())
        )
        return f"cannot connect to LEDGER_DATABASE_URL: {'; '.join(reasons)}"

    def _reason(self, failure: Exception) -> str:
        match failure:
            case ssl.SSLCertVerificationError():
                return self._refused_certificate(failure)
            case asyncpg.TargetServerAttributeNotMatched():
                return "the server is not of the kind that target_session_attrs asks for"
            case TimeoutError():
                return "no answer in time"
            case FileNotFoundError() if missing := self._missing_files():
                return f"there is no file at {', '.join(missing)}"
            case ValueError() | OverflowError():
                return INVALID
        return " ".join(str(failure).split())

    def _refused_certificate(self, failure: ssl.SSLCertVerificationError) -> str:
        reason = (
            f"the server's certificate was refused ({failure.verify_message.rstrip('.')}); it must "
            "be current, name this host and come from an authority in sslrootcert"
        )
        if self._url.wants_channel_binding:
            reason += (
                ". The driver has no channel binding, so channel_binding=require is met by "
                "sslmode=verify-full"
            )
        return reason

    def _missing_files(self) -> list[str]:
        files = self._url.files.items()
        return [f"{option}={path}" for option, path in files if not Path(path).exists()]
