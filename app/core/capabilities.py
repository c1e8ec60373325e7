from collections.abc import Collection, Mapping
from typing import Literal, get_args

Capability = Literal[
    "memory_read",
    "memory_write",
    "memory_review",
    "memory_checkpoint",
    "procedure_propose",
    "procedure_evaluate",
    "experience_read",
    "experience_write",
    "experience_report",
    "tool_read",
    "tool_develop",
    "tool_report",
    "learner_host",
    "tool_admin",
    "policy_admin",
    "credential_admin",
    "company_audit",
    "company_read",
    "company_review",
    "company_erase",
]

CAPABILITIES: tuple[Capability, ...] = get_args(Capability)

# What `credential_admin` implies.
OVERSIGHT: frozenset[Capability] = frozenset(
    {"company_audit", "company_read", "company_review", "company_erase"}
)
# These reach into every scope, whatever the credential's own.
ADMINISTRATIVE: frozenset[Capability] = OVERSIGHT | {"credential_admin"}
# The others hold only within the scopes that a credential is given.
COMPANY_WIDE: frozenset[Capability] = ADMINISTRATIVE | {"tool_admin", "policy_admin"}

Role = Literal["auditor", "viewer", "reviewer", "privacy", "admin"]

ROLES: Mapping[Role, tuple[Capability, ...]] = {
    "auditor": ("company_audit",),
    "viewer": ("company_read",),
    "reviewer": ("company_read", "company_review"),
    "privacy": ("company_audit", "company_read", "company_erase"),
    "admin": ("policy_admin", "credential_admin"),
}


def with_implied(given: Collection[Capability]) -> frozenset[Capability]:
    return OVERSIGHT.union(given) if "credential_admin" in given else frozenset(given)


def role_of(capabilities: Collection[str]) -> Role | None:
    """The role that has just these. Whoever keeps the keys is an `admin`, whatever else."""
    if "credential_admin" in capabilities:
        return "admin"
    return next((role for role, own in ROLES.items() if set(own) == set(capabilities)), None)
