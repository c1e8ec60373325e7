"""The files that `scripts/freeze-release` keeps of each release."""

import json
from dataclasses import dataclass
from pathlib import Path

import zstandard

FROZEN = Path(__file__).with_name("frozen")

OPENAPI = "openapi.json.zst"
COMMANDS = "commands.json.zst"
DATABASE = {"sqlite": "ledger.sqlite3.zst", "postgresql": "ledger.dump.zst"}
# The secret, keys, checkpoint and answers that go with each database.
WITNESS = {"sqlite": "sqlite-witness.json.zst", "postgresql": "postgresql-witness.json.zst"}
# These two are of the company in the SQLite database.
IMAGE = "company.image"
TOMBSTONES = "tombstones.json"


@dataclass(frozen=True)
class Release:
    folder: Path

    def read(self, name):
        return zstandard.decompress((self.folder / name).read_bytes())

    def write(self, name, content):
        (self.folder / name).write_bytes(zstandard.compress(content, level=19))

    def load(self, name):
        return json.loads(self.read(name))

    def save(self, name, value):
        self.write(name, json.dumps(value, indent=1).encode() + b"\n")


RELEASES = {folder.name: Release(folder) for folder in sorted(FROZEN.glob("*/"))}
