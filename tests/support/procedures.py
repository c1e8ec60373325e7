"""Proposals and evaluations to build requests from, and a scope to try procedures in."""

from dataclasses import dataclass, replace

from app.procedures.routes import (
    CONTRACT_EXAMPLE,
    PROPOSAL_EXAMPLE,
    STRATEGY_EXAMPLE,
    SUBMISSION_EXAMPLE,
)
from app.procedures.schemas import EvaluationTrial, ProcedureRecord, ProcedureScope, ProcedureTerms
from app.registry.schemas import PolicyParameters
from tests.support import experiences, samples
from tests.support.api import SHARED, Client, succeeded

PROCEDURE_ID = PROPOSAL_EXAMPLE["id"]
STRATEGY_ID = STRATEGY_EXAMPLE["id"]

# Two wins out of two qualify a procedure, and one failure suspends it.
QUICK = {"qualification_trials": 2, "confidence_delta": 0.49, "max_failure_streak": 1}
WIN = {"baseline_utility": 0.0, "candidate_utility": 1.0}
LOSS = {"baseline_utility": 1.0, "candidate_utility": 0.0}


def proposal(**members):
    return PROPOSAL_EXAMPLE | members


def strategy(*events, **members):
    return STRATEGY_EXAMPLE | {"selection": experiences.selection(*events)} | members


def submission(case_id="case-1", **members):
    """A winning trial with a reference of its own, unless `members` say otherwise."""
    own = {"case_id": case_id, "evidence_ref": f"runs/{case_id}"}
    return SUBMISSION_EXAMPLE | own | WIN | members


def candidate(**parameters):
    """A new record for the pure rule, under the conventional policy but for `parameters`."""
    terms = ProcedureTerms(
        id=PROCEDURE_ID,
        task="Match invoice lines",
        baseline_revision="prompt-12",
        instructions=PROPOSAL_EXAMPLE["instructions"],
        source_refs=PROPOSAL_EXAMPLE["source_refs"],
        policy=PolicyParameters(**samples.policy(**parameters)["parameters"]),
    )
    scope = ProcedureScope(tenant="acme", agent="clerk", environment="invoices")
    return ProcedureRecord(scope=scope, proposal=terms, decisions=[], created_at_millis=0)


def trial(baseline, utility, *, phase="Qualification", cost=0, latency=0, case_id="case"):
    return EvaluationTrial(
        case_id=case_id,
        phase=phase,
        evaluator_id="judge",
        evaluation_contract="rubric",
        evidence_ref=f"runs/{case_id}",
        baseline_utility=baseline,
        candidate_utility=utility,
        candidate_cost_units=cost,
        candidate_latency_ms=latency,
    )


@dataclass(frozen=True)
class Lab:
    """The policy `standard`, the context `invoices`, and a `judge` who may do all in `scope`."""

    judge: Client
    scope: dict

    @classmethod
    async def open(cls, company, scope=SHARED, **parameters):
        judge = await company.key("judge")
        definition = samples.policy(**QUICK | parameters)
        await judge.ok("/learning/policies", id="standard", definition=definition)
        await judge.ok("/learning/contexts", id="invoices", context=samples.context())
        return cls(judge, scope)

    def within(self, scope):
        return replace(self, scope=scope)

    def run_by(self, client):
        return replace(self, judge=client)

    def resource(self, id=PROCEDURE_ID, kind="procedure"):
        owner = "judge" if self.scope["visibility"] == "private" else None
        return {"kind": kind, "id": id, "scope": self.scope, "private_subject_id": owner}

    async def post(self, path, /, **members):
        return await self.judge.post(f"/learning{path}", scope=self.scope, **members)

    async def try_propose(self, id=PROCEDURE_ID, **members):
        return await self.post("/proposals", proposal=proposal(id=id, **members))

    async def propose(self, id=PROCEDURE_ID, **members):
        return succeeded(await self.try_propose(id, **members))["receipt"]

    async def try_submit(self, case_id="case-1", *, to=PROCEDURE_ID, **members):
        given = submission(case_id, **members)
        return await self.post("/evaluations", procedure_id=to, submission=given)

    async def submit(self, case_id="case-1", **members):
        return succeeded(await self.try_submit(case_id, **members))["receipt"]

    async def read(self, id=PROCEDURE_ID):
        return succeeded(await self.post("/procedures/read", procedure_id=id))["procedure"]

    async def try_select(self, **members):
        asked = CONTRACT_EXAMPLE | {"max_instruction_bytes": 65_536} | members
        return await self.post("/select", **asked)

    async def selected(self, **members):
        """The id of the selected procedure, or None for the baseline."""
        procedure = succeeded(await self.try_select(**members))["selection"].get("procedure")
        return procedure and procedure["record"]["proposal"]["id"]

    async def drive(self, id, state, **members):
        """Takes a new candidate of the quick policy to a state, through real evaluations."""
        if state != "Candidate":
            result = LOSS if state == "Rejected" else WIN
            await self.submit("case-1", to=id, **result | members)
            await self.submit("case-2", to=id, **result | members)
        if state == "Suspended":
            await self.submit("case-3", to=id, phase="Monitoring", **LOSS | members)

    async def procedure(self, id=PROCEDURE_ID, state="Candidate", **members):
        await self.propose(id, **members)
        await self.drive(id, state)

    async def event(self, attempt_id="run-9", **members):
        return await experiences.reported(self.judge, attempt_id, scope=self.scope, **members)

    async def try_strategy(self, *events, **members):
        return await self.post("/strategies", strategy=strategy(*events, **members))

    async def strategy(self, id=STRATEGY_ID, state="Candidate", **members):
        """The receipt of a strategy drawn from one new experience, `cohort-<id>`."""
        response = await self.try_strategy(await self.event(f"cohort-{id}"), id=id, **members)
        receipt = succeeded(response)["receipt"]
        await self.drive(id, state)
        return receipt
