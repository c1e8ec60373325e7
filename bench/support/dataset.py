"""Seeded records, written in bulk through the real write path."""

import itertools
import random
import sys
from collections.abc import Iterator

from app.core.digest import digest, sha256_hex
from app.core.scope import Actor, Namespace, Scope
from app.store import Chain, Company, Edit
from app.store.records.kind import Address
from app.tools.kinds import ARTIFACT
from app.tools.schemas import ToolArtifact, ToolProposal

COMMON_WORD = "invoice"
RARE_WORD = "zeppelin"

_VERBS = ("match", "route", "check", "draft", "merge", "score", "label", "price")
_NOUNS = (COMMON_WORD, "ticket", "refund", "order", "contract", "report", "claim", "quote")
_PER_TRANSACTION = 5_000


async def fill(company: Company, credential_id: str, records: int) -> None:
    edits = _records(company.id, Actor(subject_id="bench", credential_id=credential_id), records)
    for done in range(0, records, _PER_TRANSACTION):
        async with company.write_alone(credential_id) as write:
            for address, edit in itertools.islice(edits, _PER_TRANSACTION):
                await write.append(Chain.of_namespace(address.namespace), address.kind.name, edit)
        if done and done % 100_000 == 0:
            print(f"  {done:,} of {records:,} records", file=sys.stderr, flush=True)


def _namespaces(company_id: str) -> list[Namespace]:
    """Forty agents, each with a shared scope and four people's private ones."""
    return [
        Namespace(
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


def _records(company_id: str, actor: Actor, count: int) -> Iterator[tuple[Address, Edit]]:
    chance = random.Random(count)
    namespaces = _namespaces(company_id)
    for number in range(count):
        noun = RARE_WORD if number % max(1, count // 10) == 0 else chance.choice(_NOUNS)
        proposal = ToolProposal(
            id=f"t{number}",
            source="def run(text):\n    return text\n",
            dependency_lock="",
            runtime_image_digest="sha256:" + "a" * 64,
            entrypoint=f"{chance.choice(_VERBS)}_{noun}",
            input_schema=True,
            output_schema=True,
            source_refs=[f"ticket:{number}"],
        )
        namespace = chance.choice(namespaces)
        artifact = ToolArtifact(
            tenant=company_id,
            namespace=namespace.text,
            proposal=proposal,
            artifact_digest=digest(proposal),
            source_digest=sha256_hex(proposal.source.encode()),
            dependency_digest=sha256_hex(b""),
            actor=actor,
            recorded_at_millis=1_790_000_000_000 + number,
        )
        address = ARTIFACT.at(namespace, proposal.id)
        yield address, address.created(artifact)
