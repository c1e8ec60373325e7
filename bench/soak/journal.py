"""What the clients were told, which is what the service is held to."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tests.support.receiver import Receiver


class Fact(NamedTuple):
    """One thing that a write leaves behind. Shared things have no owner."""

    owner: str | None
    what: str
    detail: str = ""


@dataclass
class Person:
    name: str
    secret: str
    leaving: bool = False
    """A forget was sent, so writes may be refused."""
    forgotten: bool = False
    """The forget was acknowledged, so writes must be refused."""


@dataclass
class Account:
    """One company's part of the journal."""

    company_id: str
    admin_secret: str
    receiver: Receiver
    engine_secret: str = ""
    people: list[Person] = field(default_factory=list)
    forgotten: list[Person] = field(default_factory=list)
    facts: Counter[Fact] = field(default_factory=Counter)
    snapshot_ids: list[str] = field(default_factory=list)
    checkpoints: list[dict[str, Any]] = field(default_factory=list)
    followed: list[dict[str, Any]] = field(default_factory=list)
    """The events that its follower was given, in order."""
    redactions: int = 0
    pastes: dict[str, str] = field(default_factory=dict)
    """The secret in each acknowledged paste, by its id."""
    redacted_pastes: set[str] = field(default_factory=set)
    """Those that were acknowledged before the redaction of their secret was sent."""
    brief_messages: int = 0
    values: dict[tuple[str, str], tuple[str, str]] = field(default_factory=dict)
    """By owner and key, the id of the last change and the text that it put."""
    bulletin_id: str = ""
    """The change that wrote the note which sessions are shown."""
    exposures: int = 0
    """How many sessions have asked for it. They stop at as many as a trace lists."""

    @property
    def secret(self) -> str:
        """What is being pasted now."""
        return f"secret-{self.redactions}!"

    def expected(self) -> Counter[Fact]:
        gone = {person.name for person in self.forgotten}
        return Counter({fact: n for fact, n in self.facts.items() if fact.owner not in gone})


@dataclass
class Journal:
    accounts: list[Account] = field(default_factory=list)
    writes: Counter[str] = field(default_factory=Counter)
    """Acknowledged, by kind."""
    faults: Counter[str] = field(default_factory=Counter)
    retries: Counter[str] = field(default_factory=Counter)
    reads: int = 0
    """The writers' own, each of which was checked at once."""
    drills: Counter[str] = field(default_factory=Counter)
    routes: set[tuple[str, str]] = field(default_factory=set)
    """The method and path of each request."""
    refused: int = 0
    """Writes that lost the race with a forget."""
    longest_wait: float = 0
    problems: Counter[str] = field(default_factory=Counter)


def message_fact(message: dict[str, Any]) -> Fact:
    detail = f"{message['thread']} {message['seq']} {message['text']}"
    return Fact(message["owner"], "message", detail)


def change_fact(change: dict[str, Any]) -> Fact:
    detail = f"{change['request_id']} {change['id']} {change['after']}"
    return Fact(change["user_id"], "change", detail)
