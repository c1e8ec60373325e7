"""Who reaches which shelf."""

from tests.support.api import PRIVATE, SHARED, refused
from tests.support.notes import Shelf

MEMORY = ("memory_read", "memory_write", "memory_review")


async def test_a_user_shelf_follows_its_person_and_a_project_shelf_its_project(own, project):
    await own.save("mine", "A word.")
    await project.save("ours", "A word.")

    assert await project.but(agent_id="auditor").search("word") == ["mine", "ours"]
    assert await project.but(project_id="support").search("word") == ["mine"]


async def test_a_person_never_reaches_anothers_notes(company, other_company, own):
    change = await own.save("mine", "A secret.")
    erin = Shelf(await company.key("erin", *MEMORY), "user")
    namesake = Shelf(await other_company.key("dana"), "user")

    for shelf in (erin, namesake, own.but(shelf="project")):
        refused(await shelf.post("read", name="mine"), 404)
        refused(await shelf.post("forget", name="mine"), 404)
        refused(await shelf.decide(change, "reverted"), 404)
    for shelf in (erin, namesake):
        assert await shelf.search("secret") == []
        assert "mine" not in (await shelf.block())["text"]
        assert await shelf.client.pages("/learners/changes/query", scope=PRIVATE) == []
    refused(await erin.but(user_id="dana").post("read", name="mine"), 403, naming="learner_host")
    refused(await erin.but(user_id="dana").post("block"), 403, naming="learner_host")


async def test_each_shelf_needs_its_scope(company, own, project):
    await own.save("user", "A word.")
    await project.save("project", "A word.")

    for grant, allowed, other in [(PRIVATE, "user", "project"), (SHARED, "project", "user")]:
        shelf = Shelf(await company.key("dana", *MEMORY, grants=[grant]), other)
        assert await shelf.search("word") == [allowed]
        assert [each["name"] for each in (await shelf.block())["shown"]] == [allowed]
        for response in [
            await shelf.post("read", name=other),
            await shelf.post("save", name="new", content="Text."),
            await shelf.post("search", query="word", shelves=[other]),
        ]:
            refused(response, 403, "forbidden", naming=f"the {other} shelf needs")

    on_mission = Shelf(await company.key("dana", *MEMORY, grants=[SHARED | {"mission_id": "m"}]))
    refused(await on_mission.post("block"), 403, naming="no mission")


async def test_an_engine_names_whose_shelf_it_means(company, own):
    engine = await company.key("engine", *MEMORY, "learner_host", grants=[SHARED])
    hosted = Shelf(engine, "user", user_id="dana")

    change = await hosted.save("tone", "Be brief.")

    assert change["user_id"] == "dana"
    assert await own.search("brief") == await hosted.search("brief") == ["tone"]
    assert await hosted.but(user_id="erin").search("brief") == []
    assert await hosted.but(user_id=None).search("brief") == []
