"""What each mode of freeze, at each level, does to every kind of write in the product."""

import pytest

from tests.support import conversations, development, samples
from tests.support.api import PRIVATE, SHARED, refused, succeeded
from tests.support.learners import AGENT_TARGET, COMPANY_TARGET, Learning, learner_target
from tests.support.notes import Shelf
from tests.support.procedures import Lab

CASES = {
    "company": (COMPANY_TARGET, SHARED),
    "agent": (AGENT_TARGET, SHARED),
    "learner": (learner_target("judge"), PRIVATE),
}


@pytest.mark.parametrize("mode", ["frozen", "off"])
@pytest.mark.parametrize("level", CASES)
async def test_learning_is_refused_and_observing_goes_on(company, level, mode):
    target, scope = CASES[level]
    admin, lab = company.admin, await Lab.open(company, scope)
    judge, learner = lab.judge, Learning(lab.judge, PRIVATE)
    await judge.ok("/tools/executors", profile=samples.profile(subject_id="judge"))
    builds = [await development.open_request(judge, id, scope=scope) for id in ("one", "two")]
    for id, state in [("candidate", "Candidate"), ("active", "Active")]:
        await lab.procedure(id, state)
    event = await lab.event("cohort")
    pending = [await learner.pending(subject=subject) for subject in "abcd"]
    kept = [await learner.kept(subject=subject) for subject in "ef"]
    external = await learner.pending(kind="external")
    shelf = Shelf(judge, "user" if level == "learner" else "project")
    asking = shelf.but(client=await company.key("judge", "memory_write"))
    notes = [await shelf.save(name, "Old text.") for name in ("patched", "forgotten", "reverted")]
    asked = [await asking.save(name) for name in ("one", "two", "three")]

    def review(change, verdict):
        return admin.post("/company/changes/decide", change_id=change["id"], verdict=verdict)

    def report(build, outcome):
        action = development.report(build, outcome)
        return development.post_command(judge, build, action, scope=scope)

    learning = [
        lambda: learner.propose(),
        lambda: learner.propose(kind="external"),
        lambda: learner.decide(pending[0], "kept"),
        lambda: review(pending[1], "kept"),
        lambda: shelf.post("save", name="new", content="Text."),
        lambda: asking.post("save", name="asked", content="Text."),
        lambda: shelf.post("patch", name="patched", old_text="Old", new_text="New"),
        lambda: shelf.post("forget", name="forgotten"),
        lambda: shelf.decide(asked[0], "kept"),
        lambda: review(asked[1], "kept"),
        lambda: lab.try_propose("new"),
        lambda: lab.try_strategy(event),
        lambda: lab.try_submit(to="candidate"),
        lambda: judge.post("/tools/artifacts", scope=scope, artifact=samples.artifact()),
        lambda: report(builds[0], "succeeded"),
    ]
    await admin.ok("/company/freezes", target=target, mode=mode)

    before = await company.dump()
    for write in learning:
        refused(await write(), 409, "learning_frozen", naming=mode)
    assert await company.dump() == before

    assert await lab.selected() == ("active" if mode == "frozen" else None)
    assert len(await shelf.search("old")) == (3 if mode == "frozen" else 0)
    succeeded(await shelf.decide(asked[2], "rejected"))
    succeeded(await shelf.decide(notes[2], "reverted"))
    await lab.event("observed")
    await lab.submit("watched", to="active", phase="Monitoring")
    await development.open_request(judge, "three", scope=scope)
    succeeded(await report(builds[1], "failed"))
    await learner.join("s")
    await conversations.Conversation(judge).append(
        conversations.user(), started_by="judge", session_id="s"
    )
    await learner.decided(await learner.decided(external, "kept"), "reverted")
    await learner.decided(pending[2], "rejected")
    await learner.decided(kept[0], "reverted")
    succeeded(await review(pending[3], "rejected"))
    succeeded(await review(kept[1], "reverted"))
    await judge.ok("/learning/contexts", id="new", context=samples.context())
    await company.key("newcomer")
    await admin.ok("/company/learning/suspend", resource=lab.resource("active"), reason="Wrong.")

    await admin.ok("/company/freezes/lift", target=target, mode=mode)
    for write in learning:
        succeeded(await write())
