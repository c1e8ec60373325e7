"""Checkpoints as C2SP signed notes. Reading and checking one needs no database and no secret."""

import base64
import hashlib
import re
import secrets
from typing import NamedTuple, Self
from urllib.parse import quote

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from app.core.errors import InvalidRequest, LedgerError
from app.core.text import printable

# Witnesses add signatures, of which a reader must take 16. A post-quantum one may have 50 kB.
MAX_NOTE_BYTES = 2_000_000
MAX_SIGNATURES = 100

_ED25519 = b"\x01"
_KEY_ID_BYTES = 4
_LONGEST_SHOWN = 200
_NAME = r"[^\s+\x00-\x1f\ud800-\udfff]+"
_ORIGIN = re.compile(r"[^\x00-\x1f\ud800-\udfff]+")
_SIZE = re.compile("0|[1-9][0-9]{0,17}")
# The dash is unsigned, and is all that a file in a Windows code page loses of a note.
_SIGNATURE_LINE = re.compile(f"[\N{EM DASH}\N{REPLACEMENT CHARACTER}] ({_NAME}) (\\S+)")
_VERIFIER_KEY = re.compile(f"({_NAME})\\+([0-9a-f]{{8}})\\+(\\S+)")


class BadCheckpoint(LedgerError):
    """A note or a verifier key is malformed, or the key did not sign the note."""


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes

    @property
    def text(self) -> str:
        """What a signature covers."""
        return f"{self.origin}\n{self.size}\n{to_base64(self.root)}\n"


class VerifierKey(NamedTuple):
    name: str
    public_key: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = _VERIFIER_KEY.fullmatch(text.strip())
        material = _from_base64(parts[3]) if parts else b""
        if not parts or len(material) != 33 or not material.startswith(_ED25519):
            raise BadCheckpoint("a verifier key reads `<name>+<key id>+<Ed25519 key in base64>`")
        key = cls(parts[1], material[1:])
        if key.id.hex() != parts[2]:
            raise BadCheckpoint("the verifier key's id does not match its name and public key")
        return key

    @property
    def id(self) -> bytes:
        named = self.name.encode() + b"\n" + _ED25519 + self.public_key
        return hashlib.sha256(named).digest()[:_KEY_ID_BYTES]

    @property
    def text(self) -> str:
        return f"{self.name}+{self.id.hex()}+{to_base64(_ED25519 + self.public_key)}"

    def open(self, note: str) -> Checkpoint:
        """The note's checkpoint, if this key signed it. Others' signatures are passed over."""
        checkpoint, signatures = _parse(note)
        own = [each for name, each in signatures if name == self.name and each.startswith(self.id)]
        if not own:
            raise BadCheckpoint(f"it bears no signature of the key {self.name}+{self.id.hex()}")
        for signature in own:
            self.check(to_base64(signature), checkpoint.text.encode())
        return checkpoint

    def check(self, signature: str, message: bytes) -> None:
        """Raises unless `Signer.sign_bytes` gave this signature for the message."""
        signed = _from_base64(signature)
        if not signed.startswith(self.id):
            raise BadCheckpoint(f"it bears no signature of the key {self.name}+{self.id.hex()}")
        try:
            Ed25519PublicKey.from_public_bytes(self.public_key).verify(
                signed[_KEY_ID_BYTES:], message
            )
        except InvalidSignature:
            raise BadCheckpoint("its signature does not match its text") from None


class Signer:
    """A company's signing key. Its name holds for life, whereas origins come and go."""

    def __init__(self, company_id: str, seed: bytes) -> None:
        self._private_key = Ed25519PrivateKey.from_private_bytes(seed)
        public_key = self._private_key.public_key().public_bytes_raw()
        self.verifier_key = VerifierKey(_key_name(company_id), public_key)

    def new_origin(self) -> str:
        # Random, since a restored database cannot know which origins came after it.
        return f"{self.verifier_key.name}/{secrets.token_hex(8)}"

    def sign(self, checkpoint: Checkpoint) -> str:
        signature = self.sign_bytes(checkpoint.text.encode())
        return f"{checkpoint.text}\n\N{EM DASH} {self.verifier_key.name} {signature}\n"

    def sign_bytes(self, message: bytes) -> str:
        """The key's id and the signature. No other message may read as a checkpoint's text."""
        return to_base64(self.verifier_key.id + self._private_key.sign(message))


def require_checkpoint(note: str, called: str, company_id: str | None = None) -> None:
    """Refuses the wrong file, which says nothing about the ledger. This checks no signature."""
    try:
        checkpoint, _ = _parse(note)
    except BadCheckpoint as fault:
        raise InvalidRequest(f"{called} is not a checkpoint: {fault.message}") from None
    if company_id is not None and not checkpoint.origin.startswith(f"{_key_name(company_id)}/"):
        origin = printable(checkpoint.origin[:_LONGEST_SHOWN])
        raise InvalidRequest(f"{called} is not a checkpoint of this company, but of {origin}")


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _key_name(company_id: str) -> str:
    return f"learning-ledger/{quote(company_id, safe='')}"


def _parse(note: str) -> tuple[Checkpoint, list[tuple[str, bytes]]]:
    # Saving a note may change its line ends, but nothing that it says.
    tidy = note.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n")
    lines = tidy.split("\n")
    if len(note) > MAX_NOTE_BYTES or len(lines) < 5 or lines[3]:
        raise BadCheckpoint(
            "it is not a signed note, which has an origin, a size and a root on three lines, "
            "then a blank line and a signature"
        )
    origin, size, root, _, *signatures = lines
    if len(signatures) > MAX_SIGNATURES:
        raise BadCheckpoint(f"it has over {MAX_SIGNATURES} signatures")
    if not _ORIGIN.fullmatch(origin):
        raise BadCheckpoint("its first line is not an origin")
    if not _SIZE.fullmatch(size):
        raise BadCheckpoint("its second line is not a size in decimal")
    if len(_from_base64(root)) != 32:
        raise BadCheckpoint("its third line is not a SHA-256 hash in base64")
    return Checkpoint(origin, int(size), _from_base64(root)), list(map(_signature, signatures))


def _signature(line: str) -> tuple[str, bytes]:
    parts = _SIGNATURE_LINE.fullmatch(line)
    if not parts or len(signature := _from_base64(parts[2])) <= _KEY_ID_BYTES:
        raise BadCheckpoint("a signature line is not an em dash, a key's name and base64")
    return parts[1], signature


def _from_base64(text: str) -> bytes:
    """Empty, unless the text is the one way to write its bytes."""
    try:
        data = base64.b64decode(text)
    except ValueError:
        return b""
    return data if to_base64(data) == text else b""
