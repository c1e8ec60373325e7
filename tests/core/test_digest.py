"""These bytes are stored and hashed. If a test here fails, stored data no longer verifies."""

import hashlib
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.digest import digest, encode, same
from app.core.types import Json, Model

FLOATS = [
    (0.0, "0.0"),
    (-0.0, "-0.0"),
    (1.0, "1.0"),
    (1.10, "1.1"),
    (0.1 + 0.2, "0.30000000000000004"),
    (0.0001, "0.0001"),
    (0.00001, "0.00001"),
    (-0.000012345, "-0.000012345"),
    (9.999999999999999e-6, "9.999999999999999e-6"),
    (1.5e-7, "1.5e-7"),
    (1e-10, "1e-10"),
    (5e-324, "5e-324"),
    (1e15, "1000000000000000.0"),
    (9999999999999998.0, "9999999999999998.0"),
    (1e16, "1e16"),
    (-1.2345e16, "-1.2345e16"),
    (1e21, "1e21"),
    (1.7976931348623157e308, "1.7976931348623157e308"),
]


class Sample(Model):
    weight: float
    absent: str | None = None
    free: Json


@pytest.mark.parametrize(("number", "spelling"), FLOATS)
def test_a_float_has_one_spelling(number, spelling):
    assert encode(number) == spelling.encode()
    assert encode({"deep": [number]}) == b'{"deep":[%s]}' % spelling.encode()


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_every_float_round_trips_in_the_form_for_its_size(number):
    spelling = encode(number).decode()
    plain = number == 0 or 0.00001 <= abs(number) < 1e16
    assert repr(json.loads(spelling)) == repr(number)
    assert re.fullmatch(r"-?\d+\.\d+" if plain else r"-?\d(\.\d+)?e-?[1-9]\d*", spelling)


def test_only_quotes_backslashes_and_control_characters_are_escaped():
    text = '"\\/\x00\x08\t\n\x0b\x0c\r\x1f\x7f\x85\u2028é😀'
    escaped = r'"\"\\/\u0000\b\t\n\u000b\f\r\u001f' + '\x7f\x85\u2028é😀"'
    assert encode(text) == escaped.encode()


def test_fields_keep_their_order_and_free_keys_sort_by_their_bytes():
    # In UTF-16 order, which JavaScript and RFC 8785 use, the emoji would come before U+FF5E.
    free = {"😀": 2**64 - 1, "\uff5e": -(2**63), "b": [{"z": 1, "Z": 2}], "a": None}
    expected = (
        '{"weight":2.0,"absent":null,"free":{"a":null,"b":[{"Z":2,"z":1}],'
        '"\uff5e":-9223372036854775808,"😀":18446744073709551615}}'
    ).encode()
    sample = Sample(weight=2, free=free)
    assert encode(sample) == expected
    assert digest(sample) == hashlib.sha256(expected).hexdigest()


def test_values_that_python_calls_equal_differ():
    assert not same(1, True)
    assert not same(1, 1.0)
    assert not same(0.0, -0.0)
    assert same({"a": [1]}, {"a": (1,)})
