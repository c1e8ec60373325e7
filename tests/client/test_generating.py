"""`scripts/client`."""

import json
import shutil
import subprocess
import sys

from tests.support.processes import ROOT, environment

PACKAGE = ROOT / "client/src/learning_ledger"


def generate(*arguments):
    return subprocess.run(
        [ROOT / "scripts/client", *arguments],
        env=environment({"PYTHON": sys.executable}),
        capture_output=True,
        text=True,
    )


def test_the_client_has_not_drifted_from_the_document():
    checked = generate("--check")
    assert checked.returncode == 0, checked.stderr


def reference(name):
    return {"$ref": f"#/components/schemas/{name}"}


def record(**members):
    return {"type": "object", "properties": members, "required": list(members)[:1]}


def with_a_new_area(document):
    text, trees = {"type": "string"}, {"type": "array", "items": reference("OrchardTree")}
    document["components"]["schemas"] |= {
        "OrchardTree": record(**{"from": text, "schema": text, "shoots": trees}),
        "OrchardRequest": record(like=reference("OrchardTree"), cursor=text, **{"from": text}),
        "OrchardPage": record(items=trees, next_cursor=text),
    }
    refusal = {"description": "`too_dry`: It has not rained.", "x-error-codes": ["too_dry"]}
    page, request = (
        {"content": {"application/json": {"schema": reference(name)}}, "description": "Success"}
        for name in ("OrchardPage", "OrchardRequest")
    )
    operation = {"operationId": "orchard_query", "summary": 'List "trees"', "requestBody": request}
    operation["responses"] = {"200": page, "409": refusal}
    document["paths"]["/api/v1/orchards/query"] = {"post": operation}
    return document


USING_IT = """
import httpx, json
from learning_ledger import Ledger, errors, models

def echo(request):
    like = json.loads(request.content)["like"]
    assert json.loads(request.content)["from"] == "north"
    return httpx.Response(200, json={"contract_version": 1, "items": [like], "next_cursor": None})

ledger = Ledger("http://ledger.test", http_client=httpx.Client(transport=httpx.MockTransport(echo)))
like = models.OrchardTree(from_="seed", schema_="fan", shoots=[{"from": "graft"}])
(tree,) = ledger.orchards.query(like=like, from_="north")
assert issubclass(errors.TooDry, errors.Conflict)
print(tree.shoots[0].from_, json.dumps(tree.to_dict()))
"""


def test_a_new_route_is_drift_until_the_script_adds_its_method_models_and_errors(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / PACKAGE.name)
    document = tmp_path / "openapi.json"
    released = json.loads((ROOT / "openapi/openapi.json").read_bytes())
    document.write_text(json.dumps(with_a_new_area(released)))
    options = ["--document", document, "--package", package]

    checked = generate("--check", *options)
    assert checked.returncode == 1
    assert "_api/orchards.py" in checked.stderr
    assert generate(*options).returncode == 0
    used = subprocess.run(
        [sys.executable, "-c", USING_IT], cwd=tmp_path, capture_output=True, text=True
    )
    expected = 'graft {"from": "seed", "schema": "fan", "shoots": [{"from": "graft"}]}\n'
    assert used.stdout == expected, used.stderr

    assert generate("--package", package).returncode == 0
    assert list(package.rglob("orchards.py")) == []
