import pytest

from app.core.spelling import loose_form


@pytest.mark.parametrize(
    ("known", "typed"),
    [
        ("helper", "Helper"),
        ("helper", " helper "),
        ("night auditor", "night\u00a0 auditor"),
        ("night auditor", "NightAuditor"),
        ("helper", "\ufeffhel\u200bper"),
        ("helper", "\uff48elper"),
        ("ren\u00e9", "RENE\u0301"),
        ("stra\u00dfe", "STRASSE"),
        ("mhz", "\u3392"),
    ],
)
def test_case_spaces_and_unicode_form_make_no_difference(known, typed):
    assert loose_form(typed) == loose_form(known)


@pytest.mark.parametrize("other", ["renee", "ren\u00e9", "re-ne", "r\u0435ne", "rene2"])
def test_any_other_difference_counts(other):
    assert loose_form(other) != loose_form("rene")
