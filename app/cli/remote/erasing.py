"""What `forget` and `change redact` share: a dry run, the question, and the receipt."""

from typing import Any

from app.cli.common import confirm, counted, print_json, tell
from app.cli.remote.service import Service

_IDS_SHOWN = 10


def erase(
    service: Service, path: str, request: dict[str, object], act: str, *, dry_run: bool, yes: bool
) -> None:
    """`act` says what is about to be done, as in "forget erin in every project"."""
    answer = service.post(path, **request, dry_run=True)
    _describe(answer["receipt"], act)
    if not dry_run:
        if not yes:
            confirm(f"This cannot be undone. Do you want to {act}?")
        answer = service.post(path, **request)
    print_json(answer)
    tell("That was a dry run: nothing was changed." if dry_run else "Done. Keep the receipt.")


def _describe(receipt: Any, act: str) -> None:
    deleted = {table: count for table, count in receipt["deleted"].items() if count}
    if deleted:
        tell(f"To {act} deletes {counted(sum(deleted.values()), 'row')}:")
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
