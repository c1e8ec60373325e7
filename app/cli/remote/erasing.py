"""What `forget` and the redactions share: a dry run, the question, and the receipt."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from app.cli.common import confirm, counted, print_json, tell
from learning_ledger.errors import RevisionConflict

if TYPE_CHECKING:
    from learning_ledger.models import ErasureForgetResponse, ErasureResponse

UNKNOWN = (
    "The company knows no such person or project. `learning-ledger people` lists those it does."
)

_IDS_SHOWN = 10


class Erasure(Protocol):
    """A forget or a redaction, with its target filled in."""

    def __call__(
        self, *, dry_run: bool = ..., plan: str | None = ...
    ) -> ErasureForgetResponse | ErasureResponse: ...


def erase(
    erasure: Erasure, act: str, *, route: str, dry_run: bool, yes: bool, effect: str = "deletes"
) -> None:
    """`act` says what is about to be done, as in "forget erin in every project"."""
    answer = erasure(dry_run=True)
    _describe(answer, f"To {act} {effect}")
    if not dry_run:
        if not yes:
            confirm(f"This cannot be undone. Do you want to {act}?")
        try:
            answer = erasure(plan=answer.plan)
        except RevisionConflict:
            raise RevisionConflict(
                "nothing was changed: more was stored since the above was shown; run it again. "
                "If the writing goes on, stop what writes, or POST the request to "
                f"/api/v1/company/{route} with no `plan`, which erases whatever is there"
            ) from None
    print_json(answer.to_dict())
    tell("That was a dry run: nothing was changed." if dry_run else "Done. Keep the receipt.")


def _describe(answer: ErasureForgetResponse | ErasureResponse, opening: str) -> None:
    receipt = answer.receipt
    if not getattr(answer, "known", True):
        tell(UNKNOWN)
    deleted = {table: count for table, count in receipt.deleted.items() if count}
    if deleted:
        tell(f"{opening} {counted(sum(deleted.values()), 'row')}:")
    elif getattr(answer, "already_forgotten", False):
        tell(f"{opening} nothing: it was done already.")
    else:
        tell(f"{opening} nothing. Is it misspelt, or done already?")
    for table, count in deleted.items():
        tell(f"  {count:>7,}  {table}")

    tell("What stays:")
    for kept in receipt.retained:
        if kept.count == 0:
            continue
        how_many = "" if kept.count is None else f" ({kept.count:,})"
        tell(f"  {kept.what}{how_many}: {kept.reason}")
        for id in kept.ids[:_IDS_SHOWN]:
            tell(f"    {id}")
        if len(kept.ids) > _IDS_SHOWN:
            tell("    and more, which the receipt lists")
