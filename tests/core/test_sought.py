import json
import random
import unicodedata

import pytest

from app.core.sought import MASK, Sought, caseless, glance_at


@pytest.mark.parametrize(
    ("sought", "text", "masked"),
    [
        ("hunter2", "A Hunter2, HUNTER2hunter2.", "A #, ##."),
        ("a%_c", "abbc a%_c", "abbc #"),
        ("a.c*", "abc a.c*", "abc #"),
        ("a\\b", "a\\\\b a\\b", "a\\\\b #"),
        ("café", "ß cafe\u0301 CAFÉ cafe!", "ß # # cafe!"),
        ("cafe\u0301", "Café", "#"),
        ("cafe", "café cafe\u0301", "café cafe\u0301"),
        ("strasse", "İ Straße, ﬁn", "İ #, ﬁn"),
        ("tras", "Straße", "S#e"),
        ("ΟΔΟΣ", "οδος οδοσ", "# #"),
        (
            "한글",
            unicodedata.normalize("NFD", "이 한글") + "!",
            unicodedata.normalize("NFD", "이 #!"),
        ),
        ("a\x00b", "😀a\x00b", "😀#"),
        ("Ted", "[redacted] Ted", "[redacted] #"),
        ("d] x", "[redacted] x", "[redacted] x"),
        ("pw=[redacted]2", "a pw=[redacted]2 b", "a # b"),
        ("x[redacted]", "a xx[redacted]", "#"),
        ('pa"ß\né', json.dumps({"a": 'x pa"ß\né y'}), '{"a": "x # y"}'),
        ("😀 pw", json.dumps(["a 😀 pw"]), '["a #"]'),
        ('a"b', json.dumps([json.dumps(['1 a"b 2'])]), json.dumps([json.dumps(["1 # 2"])])),
        ("npass", '["a\\npass"]', '["a#"]'),
    ],
)
def test_each_occurrence_is_masked_and_the_rest_stays(sought, text, masked):
    assert Sought(sought).masked(text) == masked.replace("#", MASK)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_found_is_masked_can_be_read_off_and_passes_the_glance(seed):
    chance, found = random.Random(seed), 0
    letters = [*'aAsSß"\\\n/İıéÉ😀ﬁ가 ', "e\u0301", "\u0323", "\u1100\u1161", "ᾳ"]
    for _ in range(500):
        secret = "".join(["a", *chance.choices(letters, k=3)])
        around = ["".join(chance.choices(letters, k=4)) for _ in range(2)]
        form = unicodedata.normalize(chance.choice(["NFC", "NFD"]), secret)
        text = f"<{around[0]}{form}.{around[1]}>"
        if is_json := chance.random() < 0.5:
            text = json.dumps([text], ensure_ascii=chance.random() < 0.5)
        sought = Sought(secret)

        masked = sought.masked(text)

        found += masked != text
        assert sought.may_be_in(glance_at(json.dumps(text, ensure_ascii=False)))
        assert Sought.at(text, sought.first(text)).folded == caseless(secret)
        plain = json.loads(masked)[0] if is_json else masked
        assert caseless(secret) not in caseless(plain).replace(MASK, "#")
        assert (plain[0], plain[-1]) == ("<", ">")
    assert found == 500
