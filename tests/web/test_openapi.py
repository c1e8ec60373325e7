import json
import re

import pytest
import schemathesis
from jsonschema_rs import meta

from app.wiring import ROUTES
from tests.support.contract import document, validate
from tests.support.processes import ROOT

PUBLIC = {"/health", "/ready", "/api/v1/login", "/api/v1/login/sso", "/api/v1/login/sso/finish"}


def operations():
    for path, methods in document()["paths"].items():
        for operation in methods.values():
            yield path, operation


def test_the_committed_document_is_that_of_the_code():
    committed = json.loads((ROOT / "openapi/openapi.json").read_text(encoding="utf-8"))
    is_current = committed == document()
    assert is_current, "run scripts/openapi, and commit the result"


def test_the_document_is_valid_openapi_3_1():
    assert document()["openapi"].startswith("3.1.")
    schemathesis.openapi.from_dict(document()).validate()
    for schema in document()["components"]["schemas"].values():
        meta.validate(schema)


def test_every_schema_is_defined_and_used_under_a_plain_name():
    used = set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document())))
    assert used == set(document()["components"]["schemas"])
    # Two classes of one name would be told apart by their modules, which is no stable name.
    assert [name for name in used if "__" in name] == []


def test_no_optional_member_has_the_keyword_that_makes_a_generator_require_it():
    schemas = document()["components"]["schemas"]
    assert [
        (name, member)
        for name, schema in schemas.items()
        for member, described in schema.get("properties", {}).items()
        if "default" in described and member not in schema.get("required", ())
    ] == []
    limit = schemas["LedgerChainsRequest"]["properties"]["limit"]
    assert (limit["x-default"], limit["description"]) == (25, "The default is `25`.")


def test_operation_ids_are_unique_and_name_a_feature_and_a_verb():
    ids = [operation["operationId"] for _, operation in operations()]
    assert len(set(ids)) == len(ids) == len(ROUTES)
    assert [each for each in ids if not re.fullmatch("[a-z]+(_[a-z]+)+", each)] == []


def test_all_but_the_public_routes_need_a_bearer_token():
    scheme = document()["components"]["securitySchemes"]["bearer"]
    assert (scheme["type"], scheme["scheme"]) == ("http", "bearer")
    for path, operation in operations():
        assert operation["security"] == ([] if path in PUBLIC else [{"bearer": []}]), path
        assert path in PUBLIC or "401" in operation["responses"], path


def test_every_response_is_typed_and_none_is_a_422():
    for path, operation in operations():
        assert operation["summary"], path
        assert "422" not in operation["responses"], path
        for response in operation["responses"].values():
            assert all(each["schema"] for each in response["content"].values()), path


@pytest.mark.parametrize("route", [r for r in ROUTES if r.body_model], ids=lambda r: r.name)
def test_every_body_has_an_example_that_fits_its_schema(route):
    body = document()["paths"][route.path_format]["post"]["requestBody"]
    described = body["content"]["application/json"]
    validate(described["example"], described["schema"])
