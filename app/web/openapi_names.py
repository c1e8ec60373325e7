"""Names in the OpenAPI document that make good class names in a generated client."""

from collections.abc import Iterator
from typing import Any

Node = dict[str, Any]

SCHEMAS = "#/components/schemas/"

# A set of values that several fields share, and one of those fields. Left inline, it would become
# a type of its own for each field, and a value read from one could not be written to another.
_SHARED_ENUMS = {
    "Capability": ("CredentialSpec", "capabilities"),
    "CompanyLearningEvidenceKind": ("CompanyLearningEvidenceRef", "kind"),
    "CompanyLearningKind": ("CompanyLearningResource", "kind"),
    "CompanyLearningStopReason": ("CompanyLearningPage", "stop_reason"),
    "ConversationWho": ("ConversationMessage", "who"),
    "EvaluationPhase": ("EvaluationSubmission", "phase"),
    "EvaluationStatus": ("EvaluationSubmission", "status"),
    "ExperienceOutcome": ("ExperienceCommand", "outcome"),
    "FreezeMode": ("Freeze", "mode"),
    "LearnerChangeKind": ("LearnerChange", "kind"),
    "LearnerMode": ("LearnerState", "mode"),
    "LearnerTable": ("LearnerMemory", "table"),
    "LearnerVerdict": ("LearnerChange", "verdict"),
    "NoteShelf": ("LearnerChange", "shelf"),
    "ProcedureState": ("ProcedureRecord", "state"),
    "ToolDevelopmentState": ("ToolDevelopment", "state"),
    "ToolReportOutcome": ("ToolReport", "outcome"),
    "Visibility": ("Scope", "visibility"),
}


def name_schemas(document: Node) -> None:
    schemas = {
        _plain(name): schema | {"title": _plain(name)}
        for name, schema in document["components"]["schemas"].items()
    }
    document["components"]["schemas"] = schemas
    names = {
        tuple(node["enum"]): name
        for name, (owner, field) in _SHARED_ENUMS.items()
        if owner in schemas
        for node in _nodes(schemas[owner]["properties"][field])
        if "enum" in node
    }
    for node in _nodes(document):
        if "$ref" in node:
            node["$ref"] = _plain(node["$ref"])
        if "propertyName" in node:
            node["mapping"] = {tag: _plain(target) for tag, target in node["mapping"].items()}
    for node in _nodes(schemas):
        if name := names.get(tuple(node.get("enum", ()))):
            del node["type"], node["enum"]
            node["$ref"] = SCHEMAS + name
    for values, name in names.items():
        schemas[name] = {"title": name, "type": "string", "enum": list(values)}
    document["components"]["schemas"] = dict(sorted(schemas.items()))


def _plain(name: str) -> str:
    """A model that travels both ways has two schemas, as only a request may omit a member."""
    name = name.removesuffix("-Output").replace("-Input", "Input")
    # Clients of 0.1.0 know this request by the name of its base.
    return name.replace("LearnerStateRequest", "LearnerRequest")


def _nodes(node: object) -> Iterator[Node]:
    if isinstance(node, list):
        for item in node:
            yield from _nodes(item)
    elif isinstance(node, dict):
        yield node
        for name, child in node.items():
            if name == "properties":
                yield from _nodes(list(child.values()))
            elif name != "example":
                yield from _nodes(child)
