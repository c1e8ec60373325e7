"""A company's retention rules."""

import math
from collections import defaultdict
from collections.abc import Sequence

from app.core.digest import encode
from app.core.errors import InvalidRequest, RevisionConflict
from app.learners.names import check_names
from app.retention.schemas import RetentionRule, RetentionRules
from app.retention.tables import RULES, RulesRow
from app.store import COMPANY_CHAIN, LIMIT, Company, Reader, Statement, Write
from app.store.erasure.ageing import Cutoffs, Place, rule_types

RULES_SET = "retention_set"
NEVER_SET = "none"
"""The revision of a company that has set no rule yet."""

_DAY_MILLIS = 86_400_000

_NEWEST = Statement(RULES.select().order_by(RULES.c.id.desc()).limit(LIMIT))


async def in_force(reader: Reader) -> RulesRow | None:
    return next(iter(await reader.rows(RULES, _NEWEST, limit=1)), None)


def rules_of(row: RulesRow | None) -> list[RetentionRule]:
    return RetentionRules.from_stored(row.body).rules if row else []


def revision_of(row: RulesRow | None) -> str:
    return row.id if row else NEVER_SET


def require_revision(revision: str, expected: str | None) -> None:
    if expected not in (None, revision):
        raise RevisionConflict(
            "expected_revision: the rules were changed since you read them; read them again"
        )


def cutoffs_of(rules: Sequence[RetentionRule], now: int) -> dict[str, Cutoffs]:
    by_type: defaultdict[str, dict[Place, int]] = defaultdict(dict)
    for rule in rules:
        by_type[rule.type][rule.project_id, rule.agent_id] = now - math.ceil(
            rule.days * _DAY_MILLIS
        )
    return {type: Cutoffs(by_place) for type, by_place in by_type.items()}


async def check(
    company: Company, rules: Sequence[RetentionRule], standing: RulesRow | None, *, exact: bool
) -> bool:
    """Whether the names that are new are known. A mistyped one would leave its data to others."""
    types = rule_types(company.schema)
    for number, rule in enumerate(rules):
        if rule.type not in types:
            raise InvalidRequest(f"rules[{number}].type: must be one of {', '.join(types)}")
    places = dict.fromkeys((rule.project_id, rule.agent_id) for rule in rules)
    for rule in rules_of(standing):
        places.pop((rule.project_id, rule.agent_id), None)
    return all(
        [
            await check_names(company, project_id=project_id, agent_id=agent_id, exact=exact)
            for project_id, agent_id in places
        ]
    )


async def replace(
    company: Company, credential_id: str, rules: list[RetentionRule], expected_revision: str | None
) -> RulesRow | None:
    """Under the exclusive gate, so that from the answer on nothing is erased by the old rules."""
    async with company.write_alone(credential_id) as write:
        standing = await in_force(write)
        if rules == rules_of(standing):
            return standing
        require_revision(revision_of(standing), expected_revision)
        id, body = await write.next_id(COMPANY_CHAIN), encode(RetentionRules(rules=rules))
        row = RulesRow(id, write.now, company.encrypt(body.decode(), bound_to=id).hex(), body)
        await _insert(write, row)
        return row


async def restore(write: Write, company: Company, id: str, encrypted: str) -> None:
    body = company.decrypt(bytes.fromhex(encrypted), bound_to=id).encode()
    await _insert(write, RulesRow(id, write.now, encrypted, body))


async def _insert(write: Write, row: RulesRow) -> None:
    await write.append(COMPANY_CHAIN, RULES_SET, RULES.insert(row), facts={"revision": row.id})
