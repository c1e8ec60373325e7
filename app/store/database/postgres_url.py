"""Turns the PostgreSQL URLs that people are handed into ones that asyncpg takes."""

import os
import ssl
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import certifi

from app.core.errors import SetupError

Options = dict[str, str]

# In place of the parser's own message, which may quote part of the password.
INVALID = (
    "it is not a valid PostgreSQL URL; check its port and options, and percent-encode the password"
)

_CONNECT_SECONDS = 5
# For libpq, Prisma or a provider's own tools, and no demand. asyncpg would pass each to the server,
# which would refuse it.
_IGNORED = {
    "connection_limit",
    "fallback_application_name",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "load_balance_hosts",
    "pgbouncer",
    "pool_timeout",
    "sslcompression",
    "sslsni",
    "supa",
    "tcp_user_timeout",
}
_SSL_SWITCH = {"true": "require", "1": "require", "false": "disable", "0": "disable"}
_DEMANDS = ("disable", "prefer", "require")
_FILES = ("sslrootcert", "sslcert", "sslkey", "sslcrl")


@dataclass(frozen=True)
class PostgresUrl:
    hosts: tuple[str, ...]
    """A URL for each host, since asyncpg would spend all its time on the first that is silent."""
    connect_seconds: float
    """For each host."""
    prefers_standby: bool
    wants_channel_binding: bool
    files: Options
    """The paths of certificates and keys, by option."""


def _invalid_url() -> SetupError:
    return SetupError(f"LEDGER_DATABASE_URL: {INVALID}")


def read_postgres_url(text: str) -> PostgresUrl:
    try:
        url = urlsplit(text)
        options = _read_options(url.query)
        seconds = int(options.pop("connect_timeout", 0))
    except ValueError:
        raise _invalid_url() from None
    wants_channel_binding = _demands(options, "channel_binding", "PGCHANNELBINDING")
    _refuse_what_cannot_be_met(options)
    _choose_verification(options, wants_channel_binding)
    attributes = _given(options, "target_session_attrs", "PGTARGETSESSIONATTRS")
    return PostgresUrl(
        hosts=tuple(
            f"postgresql://{netloc}{url.path}?{urlencode(options | more)}"
            for netloc, more in _each_host(url.netloc, options)
        ),
        connect_seconds=seconds if seconds > 0 else _CONNECT_SECONDS,
        prefers_standby=attributes == "prefer-standby",
        wants_channel_binding=wants_channel_binding,
        files={name: options[name] for name in _FILES if name in options},
    )


def _read_options(query: str) -> Options:
    options: Options = {}
    for name, value in parse_qsl(query, strict_parsing=True):
        if name == "ssl" and value.lower() in _SSL_SWITCH:
            options.setdefault("sslmode", _SSL_SWITCH[value.lower()])
        elif name == "ssl":  # So SQLAlchemy's URLs spell it.
            options["sslmode"] = value
        elif name not in _IGNORED:
            options[name] = value
    return options


def _given(options: Options, name: str, variable: str) -> str:
    return options.get(name) or os.environ.get(variable, "")


def _demands(options: Options, name: str, variable: str) -> bool:
    """Takes out an option that asyncpg does not know, and says whether it is `require`."""
    value = _given(options, name, variable) or "prefer"
    options.pop(name, None)
    if value not in _DEMANDS:
        raise SetupError(f"LEDGER_DATABASE_URL: {name} must be disable, prefer or require")
    return value == "require"


def _refuse_what_cannot_be_met(options: Options) -> None:
    if _demands(options, "gssencmode", "PGGSSENCMODE"):
        raise _cannot_meet("gssencmode=require", "the driver has no GSSAPI encryption")
    if "require_auth" in options:
        raise _cannot_meet("require_auth", "the driver lets the server choose how to sign in")


def _cannot_meet(demand: str, reason: str) -> SetupError:
    return SetupError(
        f"LEDGER_DATABASE_URL: {demand} cannot be met, because {reason}; "
        "use sslmode=verify-full in its place"
    )


def _choose_verification(options: Options, wants_channel_binding: bool) -> None:
    """asyncpg has no channel binding. A verified certificate shuts out the same impostor."""
    mode = _given(options, "sslmode", "PGSSLMODE")
    roots = _given(options, "sslrootcert", "PGSSLROOTCERT")
    if wants_channel_binding or roots == "system":
        if options.get("sslmode") == "disable":
            demand = "channel_binding=require" if wants_channel_binding else "sslrootcert=system"
            raise _cannot_meet(f"{demand} with sslmode=disable", "it needs TLS")
        mode = options["sslmode"] = "verify-full"
    has_roots = roots or "service" in options or _has_default_roots()
    if roots == "system" or (mode == "verify-full" and not has_roots):
        options["sslrootcert"] = ssl.get_default_verify_paths().cafile or certifi.where()
    elif mode == "verify-ca" and not has_roots:
        # A public authority would vouch for anyone, since this mode checks no name.
        raise _cannot_meet("sslmode=verify-ca", "no sslrootcert names the authority")


def _has_default_roots() -> bool:
    return Path(os.path.expanduser("~/.postgresql/root.crt")).exists()  # noqa: PTH111 - never raises


def _each_host(netloc: str, options: Options) -> list[tuple[str, Options]]:
    """The authority part of each host's URL, and the options that it has to itself."""
    user, at, listed = netloc.rpartition("@")
    if listed:
        return [(f"{user}{at}{host}", {}) for host in listed.split(",")]
    hosts = _given(options, "host", "PGHOST").split(",")
    ports = _given(options, "port", "PGPORT").split(",")
    if len(hosts) == 1:
        return [(netloc, {})]
    if len(ports) == 1:
        return [(netloc, {"host": host}) for host in hosts]
    if len(ports) != len(hosts):
        raise _invalid_url()
    return [(netloc, {"host": host, "port": port}) for host, port in zip(hosts, ports, strict=True)]
