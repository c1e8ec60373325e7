"""The subjects and usernames of people who come by single sign-on."""

import re

_PREFIX = "sso:"
_SUBJECT = re.compile(f"{_PREFIX}[0-9a-f]{{32}}")
_TOMBSTONE = re.compile("[0-9a-f]{64}:")
# Leaves room in a username for what tells two people of one name apart.
_MAX_NAME_BYTES = 230


def sso_subject(digits: str) -> str:
    return _PREFIX + digits


def is_sso_subject(subject_id: str) -> bool:
    return bool(_SUBJECT.fullmatch(subject_id))


def may_stand_for_a_person(name: str) -> bool:
    """People choose their own names, and must not take one that the service gives out."""
    return (
        _PREFIX not in name and not _TOMBSTONE.match(name) and len(name.encode()) <= _MAX_NAME_BYTES
    )


def told_apart(name: str, subject_id: str) -> str:
    return f"{told_apart_start(name)}{subject_id.removeprefix(_PREFIX)[:8]})"


def told_apart_start(name: str) -> str:
    return f"{name} ({_PREFIX}"
