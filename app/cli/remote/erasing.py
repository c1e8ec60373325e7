"""What `forget` and `change redact` share: a dry run, the question, and the receipt."""

from typing import Any

from app.cli.common import confirm, counted, print_json, tell
from app.cli.remote.service import Service
from app.client.errors import Refused

UNKNOWN = (
    "The company knows no such person or project. `learning-ledger people` lists those it does."
)

_IDS_SHOWN = 10


def erase(
    service: Service, path: str, request: dict[str, object], act: str, *, dry_run: bool, yes: bool
) -> None:
    """`act` says what is about to be done, as in "forget erin in every project"."""
    answer = service.post(path, **request, dry_run=True)
    _describe(answer, act)
    if not dry_run:
        if not yes:
            confirm(f"This cannot be undone. Do you want to {act}?")
        answer = _carry_out(service, path, request, answer["plan"])
    print_json(answer)
    tell("That was a dry run: nothing was changed." if dry_run else "Done. Keep the receipt.")


def _carry_out(service: Service, path: str, request: dict[str, object], plan: str) -> Any:
    try:
        return service.post(path, **request, plan=plan)
    except Refused as refusal:
        if refusal.code != "revision_conflict":
            raise
        message = "nothing was changed: more was stored since the above was shown; run it again"
        raise Refused(refusal.status, refusal.code, message) from None


def _describe(answer: Any, act: str) -> None:
    receipt = answer["receipt"]
    if answer.get("known") is False:
        tell(UNKNOWN)
    deleted = {table: count for table, count in receipt["deleted"].items() if count}
    if deleted:
        tell(f"To {act} deletes {counted(sum(deleted.values()), 'row')}:")
    elif answer.get("already_forgotten"):
        tell(f"To {act} deletes nothing: it was done already.")
    else:
        tell(f"To {act} deletes nothing. Is it misspelt, or done already?")
    for table, count in deleted.items():
        tell(f"  {count:>7,}  {table}")

    tell("What stays:")
    for kept in receipt["retained"]:
        if kept["count"] == 0:
            continue
        count = "" if kept["count"] is None else f" ({kept['count']:,})"
        tell(f"  {kept['what']}{count}: {kept['reason']}")
        for id in kept["ids"][:_IDS_SHOWN]:
            tell(f"    {id}")
        if len(kept["ids"]) > _IDS_SHOWN:
            tell("    and more, which the receipt lists")
