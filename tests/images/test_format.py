"""An image is laid out as docs/image-format.md says."""

import hashlib
import json
import struct

import pytest

from tests.audit import outsider
from tests.images.support import column, lines_of
from tests.support.documented import DOCS

pytestmark = pytest.mark.sqlite

PAGE = (DOCS / "image-format.md").read_text()


def test_the_frames_around_the_lines(full):
    data = full.path.read_bytes()
    assert struct.unpack("<II21sI", data[:33]) == (0x184D2A50, 25, b"learning-ledger image", 1)
    checksum = hashlib.sha256(data[:-84]).digest()
    assert struct.unpack("<II12s32s32x", data[-84:]) == (0x184D2A50, 76, b"end of image", checksum)


def test_an_outsider_gets_the_signed_root_from_the_bodies(full):
    lines = lines_of(full.path)
    _, size, root = outsider.open_note(column(lines, "checkpoints", "note")[0], full.key.text)
    leaves = sorted(zip(*(column(lines, "leaves", n) for n in ("position", "hash")), strict=True))
    erased = column(lines, "erased_rows", "hash")
    stored = [hashlib.sha256(body.encode()).hexdigest() for body in column(lines, "ledger", "body")]

    assert sorted(stored + erased) == sorted(leaf for _, leaf in leaves)
    assert outsider.tree_hash([bytes.fromhex(leaf) for _, leaf in leaves]) == root
    assert size == lines[0]["moment"]["ledger_rows"]


async def test_the_page_names_every_member(full):
    header = lines_of(full.path)[0]
    members = [*header.keys() - {"moment"}, *(f"moment.{name}" for name in header["moment"])]
    assert [name for name in members if f"`{name}`" not in PAGE] == []

    shown = json.loads(PAGE.rpartition("```json")[2].partition("```")[0])
    served = (await full.company.admin.get("/company/tombstones")).json()
    assert shown.keys() == served.keys()
    assert shown["tombstones"].keys() == served["tombstones"].keys()
