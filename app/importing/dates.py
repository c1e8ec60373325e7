"""A record's dates. Both tools write ISO 8601, but some of their stores leave out the zone."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo

from app.importing.records import Unfit

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def dates_of(record: Mapping[str, object], zone: tzinfo | None) -> tuple[int | None, int | None]:
    """When it was created and updated, in milliseconds. Either stands in for the other."""
    created, updated = (_millis(record, name, zone) for name in ("created_at", "updated_at"))
    return (updated if created is None else created), (created if updated is None else updated)


def _millis(record: Mapping[str, object], name: str, zone: tzinfo | None) -> int | None:
    given = record.get(name)
    if given in (None, ""):
        return None
    what = f"{name} {given!r:.60}"
    moment = _parse(given)
    if moment is None:
        raise Unfit(f"{what} is not an ISO 8601 date, such as 2025-01-31T09:30:00Z")
    if moment.tzinfo is None:
        if zone is None:
            raise Unfit(f"{what} has no time zone; say which it is in, as in --timezone UTC")
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise Unfit(f"{what} falls in a change of the clocks in {zone}; add its offset")
    try:
        return (moment.astimezone(UTC) - _EPOCH) // timedelta(milliseconds=1)
    except OverflowError:
        raise Unfit(f"{what} is outside the years 1 to 9999") from None


def _parse(given: object) -> datetime | None:
    # Some counts of seconds or milliseconds would pass for a date without its hyphens.
    if isinstance(given, str) and not given.strip().replace(".", "").isdigit():
        with suppress(ValueError):
            return datetime.fromisoformat(given.strip().upper())
    return None
