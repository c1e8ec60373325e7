import pytest

from app.core.errors import StorageInconsistency


async def test_a_secret_opens_only_for_its_company_and_its_place(company, other_company):
    encrypted = company.store.encrypt("pale-otter-lamp", bound_to="hook 1")
    assert b"otter" not in encrypted
    assert company.store.decrypt(encrypted, bound_to="hook 1") == "pale-otter-lamp"
    for store, place in ((company.store, "hook 2"), (other_company.store, "hook 1")):
        with pytest.raises(StorageInconsistency):
            store.decrypt(encrypted, bound_to=place)
