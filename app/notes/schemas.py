import re
from typing import Annotated

from pydantic import AfterValidator, Field

from app.core.bounds import invalid, out_of_bounds
from app.core.digest import sha256_hex
from app.core.marks import Prose
from app.core.types import Between, Id, Items, Matching, Millis, Model, Name, Text2048, Utf8
from app.exposures.showing import ShownIn
from app.memory.schemas import LearnerChange, Shelf, Verdict
from app.search.query import MAX_QUERY_BYTES
from app.web.schemas import ApiRequest, ApiResponse

MAX_CONTENT_BYTES = 4096
MAX_META_BYTES = 1024

_LINE_BREAK = re.compile("[\n\v\f\r\x85\u2028\u2029]")


def content_hash(content: str) -> str:
    return "sha256:" + sha256_hex(content.encode())


def _not_empty(text: str) -> str:
    if not text:
        out_of_bounds("must not be empty")
    return text


def _checked_meta(meta: dict[str, str]) -> dict[str, str]:
    for key, value in meta.items():
        if _LINE_BREAK.search(value):
            raise invalid(f"the value of `{key}` must be a single line")
    size = sum(len(key) + len(value.encode()) for key, value in meta.items())
    if size > MAX_META_BYTES:
        out_of_bounds(f"keys and values must be at most {MAX_META_BYTES} bytes in all, not {size}")
    return dict(sorted(meta.items()))


NoteName = Annotated[
    str,
    Utf8(64),
    Matching(
        "[a-z0-9]+(-[a-z0-9]+)*",
        "lowercase letters a-z and digits, with single hyphens between words, as in `deploy-steps`",
    ),
]
Passage = Annotated[str, Utf8(MAX_CONTENT_BYTES, blank=True)]
NoteContent = Annotated[
    Passage, AfterValidator(_not_empty), Field(json_schema_extra={"minLength": 1})
]
Meta = Annotated[
    dict[NoteName, Annotated[str, Utf8(MAX_META_BYTES, blank=True)]], AfterValidator(_checked_meta)
]
ExpectedHash = Annotated[
    str, Matching("(sha256:[0-9a-f]{64})?", "a note's `hash`, or empty if it must not exist")
]


class NoteBody(Model):
    """A note as it is stored, and as a change shows it in `before` and `after`."""

    content: Prose
    meta: dict[Prose, Prose]

    @property
    def hash(self) -> str:
        return content_hash(self.content)


class Note(Model):
    shelf: Shelf
    name: str
    content: str
    meta: dict[str, str]
    hash: str
    """`sha256:` and the digest of the content."""
    updated_at_millis: Millis


class NoteShown(Model):
    shelf: Shelf
    name: str
    hash: str


class NoteBlock(Model):
    text: str
    """Markdown for a system prompt."""
    shown: list[NoteShown]
    omitted: int
    """How many notes did not fit."""


class NoteRequest(ApiRequest):
    project_id: Name
    agent_id: Name
    user_id: Name | None = None
    """For whom an engine with `learner_host` acts. Null is the caller's own subject.

    It says whose `user` shelf is meant, and a change to the `project` shelf records it.
    """


class NoteShelfRequest(NoteRequest):
    shelf: Shelf
    """`user` follows a person across projects. `project` is shared within one."""


class NoteNameRequest(NoteShelfRequest):
    name: NoteName


class NoteReadRequest(NoteNameRequest):
    session_id: ShownIn = None


class NoteChangeRequest(NoteNameRequest):
    # Out of the request's digest: a retry may come from a later session, or an earlier release.
    session_id: Id | None = Field(None, exclude=True)
    """The agent's session. It is recorded on the change, and joins nobody to a session."""
    request_id: Id | None = None
    """Repeating an equal request under this id returns its change as it now stands."""


class NoteSaveRequest(NoteChangeRequest):
    content: NoteContent
    """Markdown of 1 to 4096 UTF-8 bytes, kept exactly."""
    meta: Meta | None = None
    """Single-line values, 1024 bytes with their keys. Null keeps the old ones; `{}` clears them."""
    if_hash: ExpectedHash | None = None
    """Refuses the save unless the note has this hash. Empty means that it must not exist."""


class NotePatchRequest(NoteChangeRequest):
    old_text: NoteContent
    """A passage that occurs exactly once in the note."""
    new_text: Passage


class NoteDecideRequest(NoteShelfRequest):
    change_id: Id
    verdict: Verdict
    reason: Text2048 | None = None


class NoteSearchRequest(NoteRequest):
    query: Annotated[str, Utf8(MAX_QUERY_BYTES)]
    """A note matches if its name, meta values or content hold any of these words, another form
    of one, or a word that one begins.

    Of more than 128 different words, the 128 rarest that occur in a note are used.
    """
    shelves: Annotated[list[Shelf], Items(1, 2, distinct=True)] | None = None
    limit: Annotated[int, Between(1, 50)] = 5
    session_id: ShownIn = None


class NoteBlockRequest(NoteRequest):
    budget_bytes: Annotated[int, Between(256, 262_144)] = 32_768
    session_id: ShownIn = None


class NoteChangeResponse(ApiResponse):
    change: LearnerChange


class NoteResponse(ApiResponse):
    note: Note


class NoteSearchResponse(ApiResponse):
    notes: list[Note]
    """The best first."""
    more: bool


class NoteBlockResponse(ApiResponse):
    block: NoteBlock
