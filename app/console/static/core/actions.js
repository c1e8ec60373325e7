// The feed's actions in words, grouped as the filter offers them.

export const ACTION_GROUPS = {
  Memory: {
    "change.propose": "Proposed a change",
    "change.keep": "Kept a change",
    "change.reject": "Rejected a change",
    "change.revert": "Reverted a change",
    "value.expire": "Erased expired values",
    "session.join": "Joined a session",
    "conversation.append": "Added messages",
    "conversation.withdraw": "Withdrew messages",
  },
  Resources: {
    "policy.register": "Registered a policy",
    "context.register": "Registered a context",
    "executor.register": "Registered an executor",
    "artifact.register": "Registered a tool artifact",
    "development.request": "Requested a tool",
    "development.report": "Reported on a tool request",
    "experience.register": "Registered an experience",
    "experience.report": "Reported on an experience",
    "experience.bind": "Tied an experience to a tool",
    "procedure.propose": "Proposed a procedure",
    "strategy.propose": "Proposed a strategy",
    "procedure.evaluate": "Evaluated a procedure",
    "procedure.suspend": "Suspended a procedure",
  },
  Controls: {
    "freeze.set": "Set a freeze",
    "freeze.lift": "Lifted a freeze",
    "snapshot.take": "Took a snapshot",
    "snapshot.prune": "Dropped old snapshots",
    rollback: "Rolled back",
    contain: "Contained a memory",
    other: "Wrote something else",
  },
  Erasure: {
    "hold.place": "Placed a hold",
    "hold.release": "Released a hold",
    "user.forget": "Forgot a person",
    redact: "Redacted",
    "content.erase": "Erased content",
    "retention.set": "Set retention rules",
    "retention.run": "Applied retention rules",
    "restrictions.carry": "Carried restrictions over",
  },
  Looks: {
    "user.export": "Exported a person's data",
    "memory.read": "Read memory",
    "memory.recall": "Asked what is recalled",
    "changes.read": "Read changes",
    "conversation.read": "Read a conversation",
    trace: "Traced a memory",
    find: "Looked for a text",
  },
  Access: {
    "key.issue": "Issued a key",
    "key.rotate": "Rotated a key",
    "key.rescope": "Changed a key's scopes",
    "key.revoke": "Revoked a key",
    "account.create": "Created an account",
    "account.password": "Set a password",
    "account.disable": "Disabled an account",
    "account.update": "Updated an account",
    "sso.set": "Set single sign-on",
    "sso.remove": "Turned single sign-on off",
    "webhook.create": "Added a webhook",
    "webhook.test": "Tested a webhook",
    "webhook.delete": "Deleted a webhook",
    "company.quota": "Set the quota",
    "company.suspend": "Suspended the company",
    "company.resume": "Resumed the company",
    login: "Signed in",
    logout: "Signed out",
  },
};

const LABELS = new Map(Object.values(ACTION_GROUPS).flatMap(Object.entries));

export function actionLabel(action) {
  return LABELS.get(action) ?? action;
}
