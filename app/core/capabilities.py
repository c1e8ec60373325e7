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
]

CAPABILITIES: tuple[Capability, ...] = get_args(Capability)

# The others hold only within the scopes that a credential is given.
COMPANY_WIDE: frozenset[Capability] = frozenset({"tool_admin", "policy_admin", "credential_admin"})
