"""Seeded records of mixed kinds, written in bulk through the real write path."""

import random
import sys
from typing import Any

from app.core.digest import digest, sha256_hex
from app.core.scope import Actor, Scope, Space
from app.core.types import Model
from app.experiences.digests import PENDING, with_digest
from app.experiences.kinds import EXPERIENCE
from app.experiences.schemas import ExperienceAttempt, ExperienceReceipt, ExperienceRequest
from app.procedures import qualification
from app.procedures.kinds import PROCEDURE
from app.procedures.schemas import ProcedureProposal
from app.procedures.service import Contract, new_procedure
from app.records.kind import Address, Found, Kind
from app.records.writing import record
from app.registry.kinds import CONTEXT, POLICY
from app.registry.schemas import ContextDefinition, PolicyDefinition
from app.store import Company, Write
from app.tools.development.kinds import DEVELOPMENT
from app.tools.development.schemas import (
    ToolDevelopment,
    ToolDevelopmentReceipt,
    ToolDevelopmentRequest,
)
from app.tools.kinds import ARTIFACT, EXECUTOR
from app.tools.schemas import ToolArtifact, ToolExecutor, ToolProfile, ToolProposal
from tests.support import development, experiences, procedures, samples

COMMON_WORD = "invoice"
RARE_WORD = "zeppelin"
RARE_STATUS = "rejected"
MAIN_KIND = EXPERIENCE.name
CONTEXT_ID = "context-0"

_VERBS = ("match", "route", "check", "draft", "merge")
_NOUNS = (COMMON_WORD, "ticket", "refund", "order", "contract", "report", "claim", "quote")
_RARE_RECORDS = 30
_PER_TRANSACTION = 5_000
_EPOCH = 1_790_000_000_000


async def fill(
    company: Company, credential_id: str, records: int, *, within: Space | None = None
) -> None:
    """Seven in ten are experiences; the rest are artifacts, procedures and development requests."""
    actor = Actor(subject_id="bench", credential_id=credential_id)
    filler = _Filler(company.id, actor, records, [within] if within else namespaces_of(company.id))
    async with company.write_alone(credential_id) as write:
        done = await filler.register(write)
    for start in range(done, records, _PER_TRANSACTION):
        async with company.write_alone(credential_id) as write:
            for number in range(start, min(start + _PER_TRANSACTION, records)):
                await filler.add(write, number)
        if start > done and (start - done) % 100_000 == 0:
            print(f"  {start - done:,} of {records:,} records", file=sys.stderr, flush=True)


def namespaces_of(company_id: str) -> list[Space]:
    """Forty agents, each with a shared scope and four people's private ones."""
    return [
        Space(
            company_id,
            Scope(
                project_id=f"project-{agent % 8}",
                agent_id=f"agent-{agent}",
                visibility="private" if person else "shared",
            ),
            f"person-{agent}-{person}" if person else None,
        )
        for agent in range(40)
        for person in range(5)
    ]


class _Filler:
    def __init__(self, company_id: str, actor: Actor, records: int, spaces: list[Space]) -> None:
        self._company_id = company_id
        self._actor = actor
        self._chance = random.Random(records)
        self._namespaces = spaces
        self._rare_every = max(10, records // _RARE_RECORDS)
        tasks = [f"{verb} the {noun}" for verb in _VERBS for noun in _NOUNS]
        self._tasks = tasks[: max(1, records // 20)]

    async def register(self, write: Write) -> int:
        """Writes the company-wide records that the others rest on, and counts them."""
        self._policy = await self._entry(
            write, POLICY, "standard", PolicyDefinition(**samples.policy())
        )
        self._contexts = [
            await self._entry(
                write, CONTEXT, f"context-{nth}", ContextDefinition(**samples.context(task=task))
            )
            for nth, task in enumerate(self._tasks)
        ]
        profile = ToolProfile(**samples.profile())
        executor = ToolExecutor(
            tenant=self._company_id,
            profile=profile,
            profile_digest=digest(profile),
            actor=self._actor,
            recorded_at_millis=_EPOCH,
        )
        self._executor = await self._put(write, EXECUTOR.at(None, profile.id), executor)
        return len(self._contexts) + 2

    async def add(self, write: Write, number: int) -> None:
        namespace = self._chance.choice(self._namespaces)
        context = self._chance.choice(self._contexts)
        if number % self._rare_every == 0:
            await self._procedure(write, namespace, f"{RARE_WORD}-{number}", number, context)
        elif (share := self._chance.random()) < 0.7:
            await self._experience(write, namespace, number, context)
        elif share < 0.85:
            await self._artifact(write, namespace, number, context.record.title)
        elif share < 0.95:
            await self._development(write, namespace, number, context.record.title)
        else:
            await self._procedure(write, namespace, f"p{number}", number, context)

    async def _entry(self, write: Write, kind: Kind[Any], id: str, payload: Model) -> Found[Any]:
        entry = kind.model(
            tenant=self._company_id,
            id=id,
            payload=payload,
            payload_digest=digest(payload),
            registered_by=self._actor.author,
            recorded_at_millis=_EPOCH,
        )
        return await self._put(write, kind.at(None, id), entry)

    async def _experience(
        self, write: Write, namespace: Space, number: int, context: Found[Any]
    ) -> None:
        request = experiences.request(
            id=f"e{number}",
            context_id=context.record.id,
            reporter_subject_id=namespace.owner or self._actor.subject_id,
        )
        receipt = ExperienceReceipt(
            **self._receipt(namespace, number),
            request=ExperienceRequest(**request),
            context_digest=context.value.payload_digest,
            parent_event_digest=None,
            receipt_digest=PENDING,
        )
        attempt = ExperienceAttempt(receipt=with_digest(receipt))
        await self._put(write, EXPERIENCE.at(namespace, attempt.id), attempt, context)

    async def _artifact(self, write: Write, namespace: Space, number: int, task: str) -> None:
        entrypoint = task.replace(" the ", "_")
        proposal = ToolProposal(**samples.artifact(id=f"t{number}", entrypoint=entrypoint))
        artifact = ToolArtifact(
            **self._receipt(namespace, number),
            proposal=proposal,
            artifact_digest=digest(proposal),
            source_digest=sha256_hex(proposal.source.encode()),
            dependency_digest=sha256_hex(proposal.dependency_lock.encode()),
        )
        await self._put(write, ARTIFACT.at(namespace, proposal.id), artifact)

    async def _development(self, write: Write, namespace: Space, number: int, task: str) -> None:
        request = ToolDevelopmentRequest(**development.request(id=f"d{number}", objective=task))
        receipt = ToolDevelopmentReceipt(
            **self._receipt(namespace, number),
            request=request,
            request_digest=digest(request),
            executor_profile_digest=self._executor.value.profile_digest,
        )
        address = DEVELOPMENT.at(namespace, request.id)
        await self._put(write, address, ToolDevelopment(receipt=receipt), self._executor)

    async def _procedure(
        self, write: Write, namespace: Space, id: str, number: int, context: Found[Any]
    ) -> None:
        proposal = ProcedureProposal(**procedures.proposal(id=id, context_id=context.record.id))
        contract = Contract(self._policy, context)
        now = _EPOCH + number
        procedure = new_procedure(self._author(namespace), namespace, proposal, contract, now)
        if id.startswith(RARE_WORD):
            procedure = procedure.replace(record=qualification.stopped(procedure.record, "No", now))
        await self._put(write, PROCEDURE.at(namespace, id), procedure, *contract)

    def _receipt(self, namespace: Space, number: int) -> dict[str, Any]:
        return {
            "tenant": self._company_id,
            "namespace": namespace.text,
            "actor": self._author(namespace),
            "recorded_at_millis": _EPOCH + number,
        }

    def _author(self, namespace: Space) -> Actor:
        return self._actor.replace(subject_id=namespace.owner) if namespace.owner else self._actor

    async def _put(
        self, write: Write, address: Address[Any], value: Model, *bound_to: Found[Any]
    ) -> Found[Any]:
        edit = address.created(value, bound_to=bound_to)
        await record(write, address, edit)
        return Found(address.kind, edit.new, self._company_id)
