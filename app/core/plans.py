"""Plans: what a dry run reached, in a form to which the real call can be held."""

import hmac
from typing import Annotated

from app.core.digest import encode
from app.core.errors import RevisionConflict
from app.core.types import Matching

_MARK_DIGITS = 16
_MOST_MARKS = 128

Plan = Annotated[
    str,
    Matching(
        f"([0-9a-f]{{{_MARK_DIGITS}}}){{2,{_MOST_MARKS + 2}}}", "the `plan` of a dry run, unchanged"
    ),
]


class Reach:
    """The things that one call reaches. Its plan holds keyed hashes, so it names none of them.

    A call that reaches less than its preview did is let through. Past `_MOST_MARKS` things the
    plan keeps only their sum, and the call must then reach the same things, or nothing.
    """

    def __init__(self, key: bytes, *asked: object) -> None:
        """`asked` is the operation and its target, for which alone the plan is good."""
        self._key = key
        self._asked = self._mark("asked", asked)
        self._marks: list[str] = []
        self._sum = 0

    def add(self, *thing: object) -> None:
        """Call this once for each thing, in any order, with what tells its state from any other."""
        mark = self._mark("thing", thing)
        self._sum += int(mark, 16)
        if len(self._marks) <= _MOST_MARKS:
            self._marks.append(mark)

    @property
    def plan(self) -> str:
        listed = sorted(self._marks) if len(self._marks) <= _MOST_MARKS else []
        return "".join([self._asked, self._whole, *listed])

    def require_within(self, plan: str | None) -> None:
        """Call this last in the transaction, so that a refusal undoes it."""
        if plan is None:
            return
        asked, whole, *listed = (
            plan[start : start + _MARK_DIGITS] for start in range(0, len(plan), _MARK_DIGITS)
        )
        if asked != self._asked:
            raise RevisionConflict(
                "plan: is of another request, so nothing was changed; "
                "make a dry run of this one and send its plan"
            )
        if whole != self._whole and not set(self._marks).issubset(listed):
            raise RevisionConflict(
                "plan: this would no longer do what the dry run showed, so nothing was changed; "
                "make a new dry run and send its plan"
            )

    @property
    def _whole(self) -> str:
        return self._mark("sum", str(self._sum))

    def _mark(self, *parts: object) -> str:
        return hmac.digest(self._key, encode(parts), "sha256").hex()[:_MARK_DIGITS]
