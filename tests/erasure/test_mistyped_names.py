import json

import pytest

from tests.erasure.support import EXPORT, FORGET, forget, learn, say, stable_dump
from tests.identity.logins import create_account
from tests.support.api import refused


async def is_known(company, path, **members):
    answer = await company.admin.post(path, **{"project_id": None} | members)
    assert answer.status_code == 200, answer.text
    return json.loads(answer.text.splitlines()[-1])["known"]


@pytest.mark.parametrize("path", [EXPORT, FORGET])
async def test_a_near_match_is_named_and_changes_nothing(company, dana, path):
    await learn(dana, "omar@example.org", "tone", "Be brief")
    await learn(dana, "ren\u00e9", "tone", "Be brief")
    before = await stable_dump(company)

    for user_id, project_id, field, name in [
        ("Omar@example.org", None, "user_id", "omar@example.org"),
        ("omar@example.org ", "billing", "user_id", "omar@example.org"),
        ("rene\u0301", None, "user_id", "ren\u00e9"),
        ("omar@example.org", "Billing", "project_id", "billing"),
    ]:
        answer = await company.admin.post(path, user_id=user_id, project_id=project_id)
        refused(answer, 409, "near_match")
        assert answer.json()["error"]["near_matches"] == [{"field": field, "name": name}]

    assert await stable_dump(company) == before


@pytest.mark.parametrize("path", [EXPORT, FORGET])
async def test_the_answer_says_whether_the_names_are_known(company, dana, path):
    await learn(dana, "omar", "tone", "Be brief")
    await create_account(company, dana, username="only-a-username")

    assert not await is_known(company, path, user_id="Omar", exact=True)
    assert not await is_known(company, path, user_id="stranger")
    assert not await is_known(company, path, user_id="omar", project_id="elsewhere")
    assert await is_known(company, path, user_id="only-a-username")
    assert await is_known(company, path, user_id="omar")


async def test_a_repeat_is_not_taken_for_a_near_match_of_someone_who_stays(company, dana):
    for user_id in ("omar", "Omar"):
        await say(dana, user_id, "chat", "Hello")

    assert await forget(company, "Omar") == await forget(company, "Omar")
