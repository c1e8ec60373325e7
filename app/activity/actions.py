"""The closed list of actions, and which ledger rows are which. `docs/activity.md` repeats it."""

from typing import NamedTuple

from app.store.erasure.redact import REDACTION
from app.store.ledger.rows import Body, Facts, LedgerRow


class Action(NamedTuple):
    name: str
    target: str
    """The type of what it is done to. The row's fact `<type>_id`, if it has one, names that."""
    kinds: tuple[str, ...] = ()
    """The kinds of its ledger rows, beside one that is spelt like the action itself."""


OTHER = Action("other", "company")

_ACTIONS = (
    # Memory
    Action("change.propose", "change"),
    Action("change.keep", "change"),
    Action("change.reject", "change"),
    Action("change.revert", "change"),
    Action("value.expire", "memory", ("value_expired",)),
    Action("session.join", "session", ("session",)),
    Action("conversation.append", "thread", ("messages_appended",)),
    Action("conversation.withdraw", "thread", ("messages_withdrawn",)),
    # Resources
    Action("policy.register", "policy", ("policy",)),
    Action("context.register", "context", ("context",)),
    Action("executor.register", "executor", ("executor",)),
    Action("artifact.register", "tool_artifact", ("tool_artifact",)),
    Action("development.request", "tool_development", ("tool_development",)),
    Action("development.report", "tool_development", ("tool_development_event",)),
    Action("experience.register", "experience", ("experience",)),
    Action("experience.report", "experience", ("experience_event",)),
    Action("experience.bind", "experience", ("experience_binding",)),
    Action("procedure.propose", "procedure", ("procedure",)),
    Action("strategy.propose", "strategy", ("strategy",)),
    Action("procedure.evaluate", "procedure", ("evaluation_submission", "paired_evaluation")),
    Action("procedure.suspend", "procedure"),
    # Control
    Action("freeze.set", "freeze", ("freeze",)),
    Action("freeze.lift", "freeze", ("freeze_lifted",)),
    Action("snapshot.take", "snapshot", ("snapshot",)),
    Action("snapshot.prune", "snapshot", ("snapshots_pruned",)),
    Action("rollback", "snapshot"),
    Action("contain", "change"),
    # Erasure
    Action("hold.place", "hold", ("hold_placed",)),
    Action("hold.release", "hold", ("hold_released",)),
    Action("user.forget", "person", ("user_forgotten",)),
    Action("redact", "redaction"),
    Action("content.erase", "memory", ("messages_erased", "aged_out")),
    Action("retention.set", "company", ("retention_set",)),
    Action("retention.run", "company", ("retention_run",)),
    Action("restrictions.carry", "company", ("tombstones_carried",)),
    # Looks
    Action("user.export", "person"),
    Action("memory.read", "memory"),
    Action("memory.recall", "memory"),
    Action("changes.read", "memory"),
    Action("conversation.read", "thread"),
    Action("trace", "change"),
    Action("find", "company"),
    # Access
    Action("key.issue", "key", ("credential_issued", "credential_bootstrapped")),
    Action("key.rotate", "key", ("credential_rotated",)),
    Action("key.rescope", "key", ("credential_scope_authority_changed",)),
    Action("key.revoke", "key", ("credential_revoked",)),
    Action("account.create", "account", ("login_account_created",)),
    Action("account.password", "account", ("login_password_changed",)),
    Action("account.disable", "account", ("login_account_disabled",)),
    Action("account.update", "account", ("login_account_updated",)),
    Action("sso.set", "sso"),
    Action("sso.remove", "sso"),
    Action("webhook.create", "webhook"),
    Action("webhook.test", "webhook"),
    Action("webhook.delete", "webhook"),
    Action("login", "account"),
    Action("logout", "account"),
    # The operator
    Action("company.quota", "company"),
    Action("company.suspend", "company"),
    Action("company.resume", "company"),
    OTHER,
)

# Rows of these kinds are only ever written beside another, whose event stands for them too.
_ACCOMPANYING = {
    "credential_anonymised",
    "exposure",
    "login_account_anonymised",
    "note_anonymised",
    "project_note",
    "receipt",
    "receipt_masked",
    "redacted_ids",
    "retention_cutoff",
    "sso_anonymised",
}

ACTIONS = {action.name: action for action in _ACTIONS}
ACTION_OF_KIND = {kind: action for action in _ACTIONS for kind in (action.name, *action.kinds)}

_OF_VERDICT = {
    None: "change.propose",
    "kept": "change.keep",
    "rejected": "change.reject",
    "reverted": "change.revert",
}
# The facts that named a target before there was a feed.
_EARLIER_NAMES = {"key": "credential", "account": "account"}
_NAMED_AFTER_THEIR_ROW = ("snapshot.take", "redact")


def action_of(row: LedgerRow, facts: Facts) -> Action | None:
    """None for a row that is no event of its own."""
    if row.row_type != "fact":
        return ACTIONS[_OF_VERDICT.get(row.verdict, OTHER.name)]
    if row.kind in _ACCOMPANYING:
        return None
    if row.kind == REDACTION:  # One row records it, and others do the erasing, chain by chain.
        return ACTIONS["redact" if "target" in facts else "content.erase"]
    if row.kind in ("procedure", "strategy") and "stopped" in facts:
        return ACTIONS["procedure.suspend"]
    return ACTION_OF_KIND.get(row.kind, OTHER)


def facts_of(body: Body | None) -> dict[str, str]:
    """Those that are text. A damaged row has none, and is an event all the same."""
    facts = body.facts if body else {}
    return {name: value for name, value in facts.items() if isinstance(value, str)}


def target_id(action: Action, row: LedgerRow, facts: dict[str, str]) -> str | None:
    if action.name in _NAMED_AFTER_THEIR_ROW:
        return row.id
    earlier = facts.get(_EARLIER_NAMES.get(action.target, ""))
    return row.candidate_id or facts.get(f"{action.target}_id") or earlier
