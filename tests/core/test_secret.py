import pytest

from app.core.errors import SetupError
from app.core.secret import ServiceSecret, load_secret
from app.core.settings import Settings


def test_a_generated_secret_is_private_and_serves_as_the_variable_too(tmp_path):
    first = load_secret(Settings(data_dir=tmp_path), durable=True)
    (file,) = tmp_path.iterdir()
    assert file.stat().st_mode & 0o777 == 0o600
    moved = Settings(data_dir=tmp_path / "unused", secret_key=file.read_text().strip())
    assert load_secret(moved, durable=True).fingerprint == first.fingerprint


def test_there_is_no_default_secret(tmp_path):
    one, other = (load_secret(Settings(data_dir=tmp_path / d), durable=True) for d in "ab")
    assert one.fingerprint != other.fingerprint


def test_a_short_secret_is_refused_without_being_shown():
    with pytest.raises(SetupError, match="LEDGER_SECRET_KEY must hold at least 32") as refusal:
        load_secret(Settings(secret_key="x" * 31), durable=True)
    assert "xx" not in refusal.value.message


def test_a_wrapped_key_opens_only_for_its_company_under_its_secret():
    secret, another = (ServiceSecret(each * 32, source="a test") for each in (b"a", b"b"))
    wrapped = secret.wrap("acme", b"the company's key")
    assert secret.unwrap("acme", wrapped) == b"the company's key"
    assert secret.unwrap("acme-corp", wrapped) is None
    assert secret.unwrap("acme", wrapped[:5]) is None
    assert another.unwrap("acme", wrapped) is None
