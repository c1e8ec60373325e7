"""What reports on experiences and on development requests have in common."""

from app.core.errors import InvalidRequest, RevisionConflict


def require_revision(expected: int, current: int) -> None:
    if expected != current:
        raise RevisionConflict(
            f"command.expected_revision: the current revision is {current}, not {expected}; "
            "read the record again"
        )


def running_total(observed: int | None, reported: int | None, field: str) -> int | None:
    """The highest figure known after a report. Null is unknown, and leaves it as it was."""
    if reported is None:
        return observed
    if observed is not None and reported < observed:
        raise InvalidRequest(
            f"{field}: is a running total, and must not fall below the {observed} already reported"
        )
    return reported
