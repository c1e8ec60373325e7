"""The short form of `scripts/soak`: each fault once, and proof that the check can fail."""

from app.store import Store
from app.store.tree.checkpoints import Signer
from app.wiring import ROUTES, SCHEMA
from bench.soak.journal import Fact
from bench.soak.rig import open_rig
from bench.soak.run import Plan, Soak
from tests.promises.releases import OPENAPI, RELEASES
from tests.support.postgres import find_programs, need

KINDS = {"experience", "event", "artifact", "change", "verdict", "note", "append", "paste"}
LEFT_OUT = {
    ("GET", "/api/v1/login/sso"): "needs a provider and a browser's cookies",
    ("POST", "/api/v1/login/sso"): "needs a provider and a browser's cookies",
    ("POST", "/api/v1/login/sso/finish"): "needs a provider and a browser's cookies",
    ("GET", "/api/v1/company/retention"): "shows rules that are set before any fault",
}


async def test_exactly_what_was_acknowledged_is_stored_after_every_fault(dialect):
    if dialect == "postgresql":
        need(find_programs(), "PostgreSQL")
    async with open_rig(dialect, seed=1) as rig:
        soak = Soak(rig, Plan(writes=400, faults=len(rig.faults()), forgets=2))
        await soak.load()
        assert await soak.problems() == []
        journal = soak.journal
        assert set(journal.faults) == set(rig.faults())
        assert set(journal.writes) >= KINDS
        assert journal.retries["lost connection"]
        assert unsent_new_routes(journal.routes) == LEFT_OUT.keys(), "send it, or give a reason"

        findings = await break_each_promise(rig, journal.accounts[0])
        problems = "\n".join(await soak.problems())
        assert [finding for finding in findings if finding not in problems] == []


def unsent_new_routes(sent):
    """Of the routes of 0.1.0 the soak sends only a choice, and of later ones all that it can."""
    old = RELEASES["0.1.0"].load(OPENAPI)["paths"]
    return {
        (route.method, route.path_format)
        for route in ROUTES
        if route.method.lower() not in old.get(route.path_format, {})
        and not any(method == route.method and route.path_regex.match(to) for method, to in sent)
    }


async def break_each_promise(rig, account):
    """Parts the journal from the database in every way, and gives what the check must say."""
    lost = Fact(None, "tool_artifact", "never-stored")
    account.facts[lost] += 1
    twice = Fact(None, "ledger row")
    account.facts[twice] -= 1
    returned = account.people.pop(0)
    account.forgotten.append(returned)
    account.snapshot_ids.append("never-taken")
    account.checkpoints[-1] = await signed_otherwise(rig, account, account.checkpoints[-1])
    repeated, *_ = account.followed
    account.followed.append(repeated)
    target = {"id": "never-sent", "user_id": None, "project_id": "billing"}
    account.followed.append({"id": "x", "action": "artifact.register", "target": target})
    account.receiver.requests.reverse()
    account.pastes["never-pasted"] = account.secret
    account.brief_messages += 1
    stayer = account.people[0].name
    account.values[stayer, "never-put"] = ("id", "text")
    missing = [Fact(stayer, what, "never") for what in ("exposure", "expired", "found")]
    account.facts.update(missing)
    standing = next(fact for fact in account.expected() if fact.detail.startswith("thread-"))
    withdrawn = Fact(standing.owner, "withdrawn", standing.detail.rpartition(" ")[0])
    account.facts[withdrawn] += 1
    return [
        *(f"acknowledged and not stored: 1 of {fact}" for fact in [*missing, withdrawn]),
        f"an agent is given {withdrawn}",
        "is None, and was last put as text",
        f"{returned.name} is still recalled",
        f"the follower saw the event {repeated['id']} 2 times",
        f"acknowledged and not followed: 1 of {lost._replace(what='artifact.register')}",
        "the receiver never got artifact.register x",
        "the receiver got the events in another order",
        "the paste never-pasted is stored 0 times",
        "retention erased",
        "followed beyond what was acknowledged",
        f"acknowledged and not stored: 1 of {lost}",
        f"stored beyond what was acknowledged: 1 of {twice}",
        f"{returned.name} was forgotten and has rows",
        f"{returned.name} was forgotten and their key works",
        f"{returned.name} was forgotten and can be written about",
        "the snapshot never-taken is lost",
        "verify failed against checkpoint 1",
        "the ledger does not extend the checkpoint",
    ]


async def signed_otherwise(rig, account, kept):
    """A checkpoint that the company's key signed, of a history that the ledger does not have."""
    async with Store(rig.direct.settings(), SCHEMA) as store:
        company = await store.company(account.company_id)
    signer = Signer(company.id, company.derive_key("checkpoints"))
    checkpoint = signer.verifier_key.open(kept["note"])
    return kept | {"note": signer.sign(checkpoint._replace(root=bytes(32)))}
