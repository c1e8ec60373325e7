import json
import random

from tests.erasure.support import export, forget
from tests.support.notes import Shelf


def incompressible(characters, seed):
    """Letters of two bytes each, which fold to themselves."""
    return "".join(random.Random(seed).choices("абвгдежзиклмнопрстуфхцчшщ", k=characters))


async def test_case_beyond_ascii(project):
    for name, content in [("uk", "Привіт, світе"), ("fr", "L'ÉCOLE"), ("zh", "仅供内部使用")]:
        await project.save(name, content)

    for query, name in [("привіт", "uk"), ("ПРИВ", "uk"), ("école", "fr"), ("内部", "zh")]:
        assert await project.search(query) == [name]


async def test_a_query_is_no_pattern(project):
    await project.save("round", "1000 units")

    for query in ("_000x", "%", "_nits", "\\", ".*", "' OR 'x'='x", "\x00"):
        assert await project.search(query) == [], query


async def test_ids_that_look_alike_or_join_up_have_their_own_shelves(company, dana):
    ids = ["john_doe", "john-doe", "%", "a\\b", "a|b", "a|", "|b", "null"]
    shelves = [Shelf(dana, "user", user_id=id) for id in ids]
    shelves += [Shelf(dana, project_id=id) for id in ids]
    for number, shelf in enumerate(shelves):
        await shelf.save(f"n{number}", "A word.")

    await forget(company, "%")

    for number, shelf in enumerate(shelves):
        assert await shelf.search("word") == ([] if shelf.user_id == "%" else [f"n{number}"])


async def test_everything_at_its_longest(dana):
    project_id, agent_id, user_id = (incompressible(128, seed) for seed in range(3))
    name, word = "a" * 64, incompressible(2048, 4)
    meta = {"b" * 64: incompressible(480, 5)}

    for shelf in ("user", "project"):
        longest = Shelf(dana, shelf, project_id, agent_id, user_id)
        await longest.save(name, word, meta=meta, request_id=incompressible(256, 6))
        assert (await longest.read(name))["content"] == word
    assert await longest.search(word[:256]) == [name, name]
    # One character here folds to eighteen.
    await longest.save("grown", "\ufdfa" * 1365)


async def test_nul_and_line_separators_are_kept_exactly(company, own):
    content = "a\x00b\u2028c\u2029d\x85e 😀"
    await own.save("odd", content, meta={"description": "x\x00y"})
    await own.patch("odd", "\x00", "\x00\x00")
    content = content.replace("\x00", "\x00\x00")

    assert (await own.read("odd"))["content"] == content
    assert await own.search("b") == ["odd"]
    assert "\x00" not in (await own.block())["text"]
    lines, _ = await export(company, "dana")
    (line,) = [line for line in lines if line["table"] == "notes"]
    assert json.dumps(content) in json.dumps(line)
