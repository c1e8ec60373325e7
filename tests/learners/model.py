"""A plain model of learners. Each step gives the error code that the service must, or None."""

from dataclasses import dataclass, field


@dataclass
class Change:
    user: str
    kind: str
    subject: str
    before: object
    after: object
    base_version: int
    history: list = field(default_factory=list)

    @property
    def verdict(self):
        return self.history[-1] if self.history else "pending"


class Model:
    def __init__(self):
        self.changes = {}
        self.documents = {}
        self.freezes = set()
        self.forgotten = set()

    def mode(self, user):
        modes = {mode for level, mode in self.freezes if level in ("company", "agent", user)}
        return "off" if "off" in modes else "frozen" if modes else "on"

    def served(self, user):
        documents = {} if self.mode(user) == "off" else self.documents
        return {subject: doc for (owner, subject), doc in documents.items() if owner == user}

    def propose(self, request_id, user, kind, subject, after, expected_version, keep):
        before, version = self._document(user, kind, subject)
        if user in self.forgotten:
            return "user_forgotten"
        if self.mode(user) != "on":
            return "learning_frozen"
        if expected_version not in (None, version):
            return "revision_conflict"
        self.changes[request_id] = Change(user, kind, subject, before, after, version)
        return self.decide(self.changes[request_id], "kept") if keep else None

    def decide(self, change, verdict):
        applies = change.kind != "external" and verdict != "rejected"
        if change.user in self.forgotten:
            return "user_forgotten"
        if verdict == change.verdict:
            return None
        if applies and verdict == "kept" and self.mode(change.user) != "on":
            return "learning_frozen"
        if change.verdict != ("kept" if verdict == "reverted" else "pending"):
            return "invalid_state"
        if applies:
            bodies = (change.before, change.after)
            needed, new = bodies if verdict == "kept" else reversed(bodies)
            body, version = self._document(change.user, change.kind, change.subject)
            if body != needed:
                return "revision_conflict"
            self.documents.pop((change.user, change.subject), None)
            if new is not None:
                self.documents[change.user, change.subject] = (new, version + 1)
        change.history.append(verdict)
        return None

    def set_freeze(self, level, mode, *, lifting):
        if level in self.forgotten:
            return "user_forgotten"
        (self.freezes.discard if lifting else self.freezes.add)((level, mode))
        return None

    def forget(self, user):
        self.forgotten.add(user)
        self.documents = {key: doc for key, doc in self.documents.items() if key[0] != user}
        self.freezes = {freeze for freeze in self.freezes if freeze[0] != user}

    def _document(self, user, kind, subject):
        return (None, 0) if kind == "external" else self.documents.get((user, subject), (None, 0))
