import pytest

from tests.images.support import dump, restore, save_tombstones
from tests.support.api import refused, succeeded
from tests.support.sso import attempt, set_up, sign_on


@pytest.fixture
async def restored(allowing, company, fresh, tmp_path):
    """Restores an image with the tombstone file as it is by then."""
    async with fresh.configured(outbound_allow="127.0.0.1").running() as target:

        async def from_image(image):
            tombstones = await save_tombstones(company, tmp_path / "tombstones")
            copy = await restore(target, company, image, tombstone_file=tombstones)
            assert (await copy.verify()).problems == []
            return copy

        yield from_image


async def test_sign_on_comes_back_and_nobody_who_was_shut_out(
    allowing, company, provider, restored, tmp_path
):
    async def account_of(sub, **claims):
        return (await sign_on(company, provider, sub, email=sub, **claims))[1]

    early = {sub: await account_of(sub) for sub in ("demoted", "disabled", "forgotten")}
    image = await dump(allowing, company, tmp_path / "image")
    late = {sub: await account_of(sub) for sub in ("late-disabled", "late-forgotten")}
    await account_of("demoted", groups=["staff"])
    for account in (early["disabled"], late["late-disabled"]):
        await company.admin.ok(f"/login-accounts/{account['id']}/disable", expected_revision=1)
    for name in ("forgotten", "late-forgotten"):
        await company.admin.ok("/company/learners/forget", user_id=name, project_id=None)

    copy = await restored(image)

    _, back = await sign_on(copy, provider, "demoted", groups=["staff"])
    assert (back["id"], back["sso"]["roles"]) == (early["demoted"]["id"], ["viewer"])
    for sub in ("disabled", "forgotten", *late):
        refused(await attempt(copy, provider, sub), 401, naming="disabled your account")


@pytest.mark.parametrize("change", ["narrowed", "removed"])
async def test_settings_that_changed_since_do_not_come_back(
    allowing, company, provider, restored, tmp_path, change
):
    image = await dump(allowing, company, tmp_path / "image")
    if change == "narrowed":
        await set_up(company, provider, roles={"staff": "viewer"})
    else:
        await company.admin.ok("/company/sso/remove")

    copy = await restored(image)

    assert succeeded(await copy.admin.get("/company/sso"))["provider"] is None
    await set_up(copy, provider)
    await sign_on(copy, provider)


async def test_a_forgotten_address_that_never_signed_in_leaves_the_roles_again(
    allowing, company, provider, restored, tmp_path
):
    roles = {"dana@example.com": "admin", "erin@example.com": "viewer"}
    await set_up(company, provider, roles_claim="email", roles=roles)
    image = await dump(allowing, company, tmp_path / "image")
    await company.admin.ok("/company/learners/forget", user_id="dana@example.com", project_id=None)

    copy = await restored(image)

    shown = succeeded(await copy.admin.get("/company/sso"))["provider"]
    assert shown["roles"] == {"erin@example.com": "viewer"}
