"""A workspace's project id. Other programs compute the same ids, so the rule never changes."""

import json
import re
from typing import NamedTuple

from app.core.digest import sha256_hex
from app.core.errors import InvalidRequest

_LONGEST_SLUG = 32
_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}


class Descriptor(NamedTuple):
    """Which sandbox a workspace is."""

    kind: str = "local"
    ref: str = ""
    root: str = ""
    """The workspace's directory within the sandbox."""


def project_scope(directory: str) -> str:
    """The project id of a local directory, which is taken exactly as given."""
    return _project_id(directory, directory)


def workspace_scope(descriptor: Descriptor, directory: str) -> str:
    """The project id of a sandbox, from wherever it is started.

    Only a local workspace with no ref goes by the `directory` in which it starts.
    """
    if descriptor.kind == "local" and not descriptor.ref:
        return project_scope(directory)
    identity = json.dumps(descriptor, ensure_ascii=False, separators=(",", ":"))
    return _project_id(descriptor.root, identity.translate(_ESCAPES))


def _project_id(root: str, identity: str) -> str:
    try:
        digest = sha256_hex(identity.encode())[:8]
    except UnicodeEncodeError:
        raise InvalidRequest("the workspace's path, kind and ref must be valid UTF-8") from None
    return "-".join(filter(None, ["project", _slug(root), digest]))


def _slug(root: str) -> str:
    segment = root.rstrip("/").rpartition("/")[2]
    # Python alone would lowercase U+0130 to two code points.
    lowered = segment.replace("\u0130", "i").lower()
    return re.sub("[^a-z0-9]+", "-", lowered).removeprefix("-")[:_LONGEST_SLUG].removesuffix("-")
