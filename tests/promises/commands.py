"""The command's flags and arguments as data, and the changes to them that would break a script."""

from pydantic import TypeAdapter
from typer.main import get_command

from app.cli.main import cli
from app.core.settings import Settings
from tests.promises.schemas import Comparison


def every_command(command=None, path=""):
    """Each command and group with the words that lead to it, the root's being empty."""
    command = command or get_command(cli)
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from every_command(inner, f"{path} {name}".strip())


def describe(application=cli):
    """What each command accepts, as the JSON Schema of an object with a member for each flag."""
    commands = every_command(get_command(application))
    described = {f"learning-ledger {path}".strip(): _accepted(each) for path, each in commands}
    variables = {f"LEDGER_{name.upper()}": {} for name in Settings.model_fields}
    return described | {"environment": {"properties": variables}}


def breaks(old, new):
    comparison = Comparison(sent=True)
    return [
        name + each.replace(".", " ", 1).replace("[]", "", 1)
        for name, was in old.items()
        for each in (comparison.breaks(was, new[name]) if name in new else [": is gone"])
    ]


def _accepted(command):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    named = {f"argument {place}": each for place, each in enumerate(arguments, 1)}
    for option in command.params:
        if option not in arguments:
            named |= dict.fromkeys([*option.opts, *option.secondary_opts], option)
    return {
        "properties": {name: _uses_of(each) for name, each in named.items()},
        "required": [name for name, each in named.items() if each.required],
    }


def _uses_of(parameter):
    """A list even if it may be given once, so that letting it repeat is no change of type."""
    schema = TypeAdapter(parameter.type_descriptor.annotation).json_schema()
    uses = {} if "items" in schema else {"maxItems": 1}
    bounds = {"minimum": parameter.min, "maximum": parameter.max, "default": parameter.default}
    value = schema.get("items", schema) | {k: v for k, v in bounds.items() if v is not None}
    return uses | {"items": value}
