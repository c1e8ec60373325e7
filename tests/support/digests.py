"""The digest H as a client would write it, with none of the service's code."""

import hashlib
import json


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def h(value):
    """Right for values with no floats, whose members are already in order."""
    return sha256(json.dumps(value, ensure_ascii=False, separators=(",", ":")))
