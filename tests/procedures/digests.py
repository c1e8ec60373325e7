"""Digests as a client would compute them, with none of the service's code."""

import hashlib
import json


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def sha256(value):
    return hashlib.sha256(compact(value).encode()).hexdigest()
