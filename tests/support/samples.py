"""Valid values to build requests from. Each takes the members to change."""

from app.registry.routes import CONTEXT_EXAMPLE, POLICY_EXAMPLE
from app.tools.routes import ARTIFACT_EXAMPLE, PROFILE_EXAMPLE


def policy(**parameters):
    return POLICY_EXAMPLE | {"parameters": POLICY_EXAMPLE["parameters"] | parameters}


def context(**members):
    return CONTEXT_EXAMPLE | members


def profile(**members):
    return PROFILE_EXAMPLE | members


def artifact(**members):
    return ARTIFACT_EXAMPLE | members
