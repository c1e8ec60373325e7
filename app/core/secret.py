"""The service secret, which lives outside the database, and the keys derived from it."""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from app.core.data_dir import make_private_directory, sync_directory
from app.core.errors import SetupError, explaining
from app.core.settings import Settings

SECRET_FILE = "secret"
MIN_SECRET_BYTES = 32
_NONCE_BYTES = 12


def derive_key(key: bytes, purpose: str) -> bytes:
    return hmac.digest(key, f"learning-ledger/{purpose}/v1".encode(), "sha256")


def encrypt(key: bytes, plain: bytes, *, bound_to: str) -> bytes:
    nonce = secrets.token_bytes(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plain, bound_to.encode())


def decrypt(key: bytes, encrypted: bytes, *, bound_to: str) -> bytes | None:
    """None if it was altered, or made with another key or for something else."""
    nonce, rest = encrypted[:_NONCE_BYTES], encrypted[_NONCE_BYTES:]
    try:
        return AESGCM(key).decrypt(nonce, rest, bound_to.encode())
    except (InvalidTag, ValueError):
        return None


class ServiceSecret:
    def __init__(self, value: bytes, *, source: str) -> None:
        if len(value) < MIN_SECRET_BYTES:
            raise SetupError(
                f"{source} must hold at least {MIN_SECRET_BYTES} bytes; "
                "`openssl rand -hex 32` makes a good secret"
            )
        self.source = source
        self.cursor_key = derive_key(value, "cursors")
        self.login_key = derive_key(value, "login-tokens")
        self.fingerprint = derive_key(value, "fingerprint").hex()
        self._wrapping_key = derive_key(value, "company-keys")

    @classmethod
    def from_file(cls, path: Path) -> "ServiceSecret":
        with explaining(f"read the secret file {path}"):
            return cls(path.read_bytes().rstrip(b"\r\n"), source=f"the secret file {path}")

    def wrap(self, company_id: str, company_key: bytes) -> bytes:
        return encrypt(self._wrapping_key, company_key, bound_to=company_id)

    def unwrap(self, company_id: str, wrapped: bytes) -> bytes | None:
        """The company's key, or None if this secret did not wrap it."""
        return decrypt(self._wrapping_key, wrapped, bound_to=company_id)


def load_secret(settings: Settings, *, durable: bool) -> ServiceSecret:
    """The configured secret, else one made on first use: kept in a file if it must be `durable`."""
    if settings.secret_key is not None:
        value = os.fsencode(settings.secret_key.get_secret_value())
        return ServiceSecret(value, source="LEDGER_SECRET_KEY")
    if not durable:
        return ServiceSecret(secrets.token_bytes(MIN_SECRET_BYTES), source="a temporary secret")
    make_private_directory(settings.data_dir)
    path = settings.data_dir / SECRET_FILE
    if not path.exists():
        _create_secret_file(path)
    return ServiceSecret.from_file(path)


def _create_secret_file(path: Path) -> None:
    # Linking a finished file is atomic, so replicas that start at once agree on one secret.
    with explaining(f"write the secret file {path}"), suppress(FileExistsError):
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".secret-") as draft:
            draft.write(secrets.token_hex(MIN_SECRET_BYTES).encode() + b"\n")
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
        sync_directory(path.parent)
