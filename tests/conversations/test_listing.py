"""Listings that are merged from several of a person's chains."""

from tests.support.api import SHARED
from tests.support.conversations import Conversation, user

THREADS = "/company/conversations/query"


async def test_a_persons_threads_in_one_project_or_with_one_agent_keep_their_order(company):
    engine = await company.key("engine")
    for number in range(12):
        place = {"project_id": f"project-{number % 2}", "agent_id": f"agent-{number % 3}"}
        chat = Conversation(engine, f"chat-{number}", SHARED | place)
        await chat.append(user(), started_by="rover")
        await chat.append(user(), started_by="another")
    theirs = await company.admin.pages(THREADS, user_id="rover")
    for field, name, count in (("project_id", "project-1", 6), ("agent_id", "agent-2", 4)):
        listed = await company.admin.pages(THREADS, user_id="rover", limit=3, **{field: name})
        assert listed == [each for each in theirs if each[field] == name]
        assert len(listed) == count
    assert await company.admin.pages(THREADS, user_id="nobody", project_id="project-1") == []
