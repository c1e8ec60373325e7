"""Nothing breaks the parsers of notes and verifier keys, or reads as what was not signed."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from app.store.tree.checkpoints import BadCheckpoint, Checkpoint, Signer, VerifierKey
from tests.support.fuzzing import ANY_TEXT, edits_of, fuzzed

SIGNER = Signer("acme corp", bytes(range(32)))
KEY = SIGNER.verifier_key
CHECKPOINT = Checkpoint(f"{KEY.name}/00ff", 1042, bytes(range(32, 64)))
NOTE = SIGNER.sign(CHECKPOINT)

SHUFFLED = st.lists(st.sampled_from(NOTE.split("\n")), max_size=9).map("\n".join)


@fuzzed(500)
@given(edits_of(NOTE) | SHUFFLED | ANY_TEXT)
def test_no_text_opens_as_another_checkpoint(note):
    with suppress(BadCheckpoint):
        assert KEY.open(note) == CHECKPOINT


@fuzzed(150)
@given(edits_of(KEY.text))
def test_no_edit_of_a_verifier_key_gives_another_key(text):
    with suppress(BadCheckpoint):
        assert VerifierKey.parse(text) == KEY


@fuzzed(100)
@given(st.text(min_size=1), st.integers(0, 10**18 - 1), st.binary(min_size=32, max_size=32))
def test_whatever_a_company_signs_opens_under_its_printed_key(company_id, size, root):
    signer = Signer(company_id, root)
    checkpoint = Checkpoint(signer.new_origin(), size, root)
    assert VerifierKey.parse(signer.verifier_key.text).open(signer.sign(checkpoint)) == checkpoint
