"""A workspace's project id."""

import hashlib

import pytest

from app.client.workspace import Descriptor, project_scope, workspace_scope
from tests.cli.support import output
from tests.support.processes import failed

LONG = "abcdefghij-abcdefghij-abcdefghij"
VECTORS = [
    ("local", "", "/home/u/My Project!", "project-my-project-d5111454"),
    ("local", "", "/", "project-8a5edab2"),
    ("local", "", "/srv/app/", "project-app-4302b1d1"),
    ("local", "", "/x/Ünïcode_dir!!", "project-n-code-dir-90ea5842"),
    ("remote", "h1", "/", "project-b316a2ba"),
    ("container", "c1", "/w/R&D <x>", "project-r-d-x-9e6e6603"),
    ("remote", "h1", f"/w/{LONG}-abcdefghij", f"project-{LONG}-b927fec0"),
]


@pytest.mark.parametrize(("kind", "ref", "root", "expected"), VECTORS)
async def test_the_vectors_come_out(run, kind, ref, root, expected):
    assert workspace_scope(Descriptor(kind, ref, root), root) == expected
    printed = output(await run("project-id", "--kind", kind, "--ref", ref, "--root", root))
    assert printed == f"{expected}\n"


def test_the_rarer_characters_follow_the_rule():
    hashed = '["remote","é\\u2028\\u2029","/İz"]'.encode()
    expected = f"project-iz-{hashlib.sha256(hashed).hexdigest()[:8]}"

    assert workspace_scope(Descriptor("remote", "é\u2028\u2029", "/İz"), "/") == expected
    assert project_scope(f"/{'a' * 31} b").startswith(f"project-{'a' * 31}-")
    assert "--" not in project_scope(f"/{'a' * 31} b")


def test_a_sandbox_is_one_project_from_anywhere_and_two_are_two():
    first, second = Descriptor("container", "c1", "/w"), Descriptor("container", "c2", "/w")

    assert workspace_scope(first, "/here") == workspace_scope(first, "/there")
    assert workspace_scope(first, "/here") != workspace_scope(second, "/here")


async def test_a_directory_has_one_id_however_it_is_reached(run, tmp_path, monkeypatch):
    directory = tmp_path.resolve() / "shop"
    directory.mkdir()
    (tmp_path / "link").symlink_to(directory)
    monkeypatch.chdir(directory)

    for arguments in [(), (f"{directory}/",), ("../link",), ("~/shop",)]:
        printed = output(await run("project-id", *arguments, HOME=str(tmp_path)))
        assert printed == f"{project_scope(str(directory))}\n"


async def test_a_workspace_that_has_no_id_is_refused(run):
    failed(await run("project-id", "--kind", "remote", "--ref", "h1"), "--root is required")
    failed(await run("project-id", "/caf\udce9"), "valid UTF-8")
