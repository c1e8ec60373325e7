"""`recall`."""

from tests.cli.support import HOSTILE, is_plain, output, rows
from tests.support.conversations import Conversation, user
from tests.support.processes import failed, printed
from tests.support.recall import Recall
from tests.support.values import Values

CLERK = ("--project", "billing", "--agent", "clerk")


async def test_it_shows_what_the_agent_is_given_and_where_that_lies(run, dana):
    await Values(dana, "erin").put("terms", {"pays": "euros"})
    await Conversation(dana).append(user(f"Euros? {HOSTILE}"), started_by="erin")
    asking = ("recall", "paying", "euro", *CLERK, "--user", "erin")

    shown = await run(*asking)
    assert [row[:2] for row in rows(shown)] == [["values", "facts/terms"], ["messages", "chat/1"]]
    assert is_plain(output(shown).replace("\t", " "))
    assert printed(await run(*asking, "--json")) == await Recall(dana, "erin").answer("paying euro")
    first = await run(*asking, "--limit", 1)
    assert first.stdout == 'values\tfacts/terms\t{"pays":"euros"}\n'
    assert "--limit" in first.stderr

    its_own = await run("recall", "euro", *CLERK)
    assert (its_own.returncode, its_own.stdout, its_own.stderr) == (0, "", "Nothing is recalled.\n")
    failed(await run("recall", " ", *CLERK), "query")
