from app.client.workspace import project_scope
from app.core.clock import now_millis
from tests.cli.support import output
from tests.support.api import PRIVATE, SHARED, Client, refused, succeeded
from tests.support.notes import Shelf
from tests.support.processes import failed, printed
from tests.support.stored import unchanged

ISSUE = ("key", "issue", "--subject", "dana")
BILLING = ("--project", "billing", "--agent", "clerk")


async def test_an_mcp_key_asks_in_the_current_directorys_project_alone(
    run, company, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)

    secret = output(await run(*ISSUE, "--mcp", "--secret-only")).removesuffix("\n")

    project_id = project_scope(str(tmp_path.resolve()))
    shelf = Shelf(Client(company.admin.http, secret), "user", project_id, "assistant")
    for each in (shelf, shelf.but(shelf="project")):
        assert (await each.save("plan"))["verdict"] == "pending"
    for each in (shelf.but(project_id="billing"), shelf.but(agent_id="clerk")):
        refused(await each.post("block"), 403)


async def test_a_framework_key_hosts_one_agent_and_keeps_unless_it_is_for_review(run, company):
    write = {"user_id": "erin", "writes": [{"namespace": ["tastes"], "key": "k", "value": {}}]}
    for options, verdict in [(("--review",), "pending"), ((), "kept")]:
        issued = printed(await run(*ISSUE, "--framework", *BILLING, *options))

        key = Client(company.admin.http, issued["secret"])
        assert issued["credential"]["spec"]["grants"] == [SHARED]
        (change,) = (await key.ok("/values/write", scope=SHARED, **write))["changes"]
        assert change["verdict"] == verdict
        await key.ok("/conversations/query", scope=SHARED)


async def test_named_scopes_become_grants(run):
    before = now_millis()
    options = ("--capability", "memory_read", "--expires-in-days", 2)

    spec = printed(await run(*ISSUE, *BILLING, *options))["credential"]["spec"]

    assert (spec["subject_id"], spec["capabilities"]) == ("dana", ["memory_read"])
    assert sorted(spec["grants"], key=str) == [PRIVATE, SHARED]
    assert before <= spec["expires_at_millis"] - 2 * 86_400_000 <= now_millis()


async def test_all_of_one_dimension_leaves_the_others_narrow(run, company):
    issued = printed(await run(*ISSUE, "--mcp", "--all-projects", "--visibility", "private"))

    shelf = Shelf(Client(company.admin.http, issued["secret"]), "user", "anything", "assistant")
    await shelf.save("plan")
    refused(await shelf.but(agent_id="clerk").post("block"), 403)
    refused(await shelf.but(shelf="project").post("read", name="plan"), 403)


async def test_an_administrators_key_needs_no_scope(run, company):
    issued = printed(await run(*ISSUE, "--capability", "credential_admin"))

    succeeded(await Client(company.admin.http, issued["secret"]).get("/credentials"))


async def test_a_bad_request_says_what_to_change_and_issues_nothing(run, company, dana):
    reading = ("--capability", "memory_read")
    async with unchanged(company):
        for arguments, advice in [
            ((), "--mcp or --capability"),
            (("--capability", "memory"), "memory is none of"),
            (reading, "--project, --workspace or --all-projects"),
            ((*reading, "--project", "billing"), "--agent or --all-agents"),
            (("--mcp", *BILLING, "--all-agents"), "--all-agents cannot go with"),
            (("--framework", "--project", "billing"), "--agent or --all-agents"),
            (("--framework", *BILLING, "--mcp"), "cannot go with --mcp"),
            (("--framework", *BILLING, "--mission", "audit"), "with no mission"),
            (("--framework", *BILLING, "--visibility", "private"), "needs the shared scope"),
            (("--framework", "--review", "--capability", "memory_review"), "--review cannot"),
            (("--mcp", "--review"), "--review needs --framework"),
            (("--mcp", "--project", ""), "--project"),
            (("--mcp", "--visibility", "public"), "private or shared"),
            (("--mcp", "--mission", "audit"), "outside every mission"),
            ((*reading, *BILLING, "--client-config"), "needs --mcp"),
            (("--mcp", "--client-config", "--secret-only"), "cannot go with --secret-only"),
            (("--mcp", "--http"), "--http needs"),
            (("--mcp", "--client-config", "--all-projects"), "exactly one project"),
        ]:
            failed(await run(*ISSUE, *arguments), advice)
        failed(await run(*ISSUE, "--mcp", key=dana), "credential_admin", code=4)
