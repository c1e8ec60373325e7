"""Reading a signed note, which may come from anywhere."""

import base64

import pytest

from app.store.tree.checkpoints import BadCheckpoint, Checkpoint, Signer, VerifierKey
from tests.audit import outsider

SIGNER = Signer("acme corp", bytes(range(32)))
KEY = SIGNER.verifier_key
CHECKPOINT = Checkpoint(f"{KEY.name}/00ff", 1042, outsider.sha256(b"root"))
NOTE = SIGNER.sign(CHECKPOINT)
ROOT = base64.b64encode(CHECKPOINT.root).decode()


def test_an_outsider_reads_the_note_and_the_key():
    assert KEY.name == "learning-ledger/acme%20corp"
    assert outsider.open_note(NOTE, KEY.text) == CHECKPOINT
    assert VerifierKey.parse(KEY.text + "\r\n").open(NOTE) == CHECKPOINT


@pytest.mark.parametrize("end", ["", "\n", "\n\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_note_opens_however_it_was_saved(mark, newline, end):
    assert KEY.open(mark + (NOTE.rstrip() + end).replace("\n", newline)) == CHECKPOINT


def test_a_witness_may_add_its_signature_but_not_stand_in():
    witnessed = Signer("witness", bytes(32)).sign(CHECKPOINT)
    assert KEY.open(witnessed + NOTE.splitlines()[-1]) == CHECKPOINT
    with pytest.raises(BadCheckpoint, match="no signature of the key"):
        KEY.open(witnessed)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("\n\n", "\n", "not a signed note"),
        ("\n\n", "\nmore\n\n", "not a signed note"),
        ("/00ff", "/" + "f" * 2_000_000, "not a signed note"),
        ("\n\n", "\n\n" + "\u2014 witness AAAAAAAA\n" * 100, "over 100 signatures"),
        ("/00ff", "/\x1b[2J", "not an origin"),
        ("/00ff", "/00fe", "does not match"),
        ("1042", "01042", "not a size"),
        ("1042", "-1", "not a size"),
        ("1042", "١٠٤٢", "not a size"),
        ("1042", "9" * 5000, "not a size"),
        (ROOT, ROOT.rstrip("="), "not a SHA-256"),
        (ROOT, f" {ROOT}", "not a SHA-256"),
        (ROOT, "AAAA", "not a SHA-256"),
        ("\u2014", "-", "em dash"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_malformed_note_is_refused_by_name(old, new, reason):
    with pytest.raises(BadCheckpoint, match=reason):
        KEY.open(NOTE.replace(old, new, 1))
