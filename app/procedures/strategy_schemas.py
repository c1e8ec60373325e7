"""Strategies: procedures that cite the experiences they were drawn from."""

from typing import Annotated, Literal

from app.core.marks import Content
from app.core.types import Digest, Id, Items, Model, Text, Text2048, Utf8
from app.experiences.schemas import ExperienceReference, ExperienceSelection, ExperienceSummary
from app.procedures.schemas import Procedure, ProcedureReceipt
from app.web.schemas import ApiResponse, ScopedRequest

Condition = Annotated[str, Utf8(1024), Content]


class StrategyExtractor(Model):
    """What drew the strategy from its cohort."""

    provider: Text
    model: Text
    model_revision: Text
    prompt_revision: Text
    evidence_ref: Text2048


class StrategySelection(ExperienceSelection):
    """The cohort: one event from each of several attempts, whatever their outcomes."""

    events: Annotated[list[ExperienceReference], Items(1, 16)]


class Strategy(Model):
    id: Id
    policy_id: Id
    context_id: Id
    instructions: Annotated[str, Utf8(16_384), Content]
    preconditions: Annotated[list[Condition], Items(1, 16)]
    counterexamples: Annotated[list[Condition], Items(0, 16)]
    extractor: StrategyExtractor
    selection: StrategySelection


class StrategyReceipt(Model):
    schema_version: Literal[1] = 1
    method_version: Literal["experience-strategy.v1"] = "experience-strategy.v1"
    request: Strategy
    export_digest: Digest
    summary: ExperienceSummary
    proposal: ProcedureReceipt
    """The receipt of the procedure that has the strategy's id."""
    strategy_digest: Digest


class StrategyDetails(Model):
    candidate: StrategyReceipt
    procedure: Procedure


class StrategyProposeRequest(ScopedRequest):
    strategy: Strategy


class StrategyReadRequest(ScopedRequest):
    strategy_id: Id


class StrategyResponse(ApiResponse):
    receipt: StrategyReceipt
