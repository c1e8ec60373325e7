"""The changes to an OpenAPI document that would break a client."""

import re

from app.core.capabilities import with_implied
from tests.promises.schemas import Comparison


def breaks(old, new):
    old_named, new_named = (document["components"]["schemas"] for document in (old, new))
    sent, received = (Comparison(old_named, new_named, sent=sent) for sent in (True, False))
    # Generated clients name their classes after these.
    found = [f"the schema {name} is gone" for name in old_named if name not in new_named]
    for path, operations in old["paths"].items():
        for method, was in operations.items():
            route = f"{method.upper()} {path}"
            if now := new["paths"].get(path, {}).get(method):
                of_route = (
                    *_of_access(was, now),
                    *_of_request(was, now, sent),
                    *_of_responses(was, now, received),
                )
                found += (f"{route} {each}" for each in of_route)
            else:
                found.append(f"{route} is gone")
    return list(dict.fromkeys(found))


def _of_access(was, now):
    if was["operationId"] != now["operationId"]:
        yield f"is no longer called {was['operationId']}"
    if any(scheme not in was["security"] for scheme in now["security"]):
        yield "needs another sort of token"
    lacking = _capabilities(now) - with_implied(_capabilities(was))
    yield from (f"now needs {name}" for name in sorted(lacking))


def _capabilities(operation):
    """The last paragraph of each description is made from the route's permission."""
    needs = operation["description"].rpartition("\n\n")[2].replace(", or `credential_admin`", "")
    return set(re.findall(r"`(\w+)`", needs))


def _of_request(was, now, sent):
    for place in ("path", "query", "header"):
        found = sent.breaks(_parameters(was, place), _parameters(now, place))
        yield from (place + each for each in found)
    old_body, new_body = was.get("requestBody", {}), now.get("requestBody", {})
    if new_body.get("required") and not old_body.get("required"):
        yield "now needs a body"
    yield from (f"request{each}" for each in _of_content(old_body, new_body, sent))


def _parameters(operation, place):
    there = [each for each in operation.get("parameters", ()) if each["in"] == place]
    return {
        "properties": {each["name"]: each["schema"] for each in there},
        "required": [each["name"] for each in there if each.get("required")],
    }


def _of_responses(was, now, received):
    for status, old in was["responses"].items():
        if new := now["responses"].get(status):
            gone = set(old.get("x-error-codes", ())) - set(new.get("x-error-codes", ()))
            yield from (f"{status}: the code {code} is gone" for code in sorted(gone))
            yield from (status + each for each in _of_content(old, new, received))
        else:
            yield f"no longer answers {status}"


def _of_content(was, now, comparison):
    for media_type, old in was.get("content", {}).items():
        if new := now.get("content", {}).get(media_type):
            for keyword in ("schema", "x-item-schema"):
                yield from comparison.breaks(old.get(keyword, True), new.get(keyword, True))
        else:
            yield f": is no longer {media_type}"
