"""The module `errors`: a class for each code that a route can give."""

from collections.abc import Iterable

from codegen.operations import Operation
from codegen.schemas import camel_case
from codegen.source import docstring, module
from learning_ledger import _failures

_TRUNK = sorted(
    name
    for name, value in vars(_failures).items()
    if isinstance(value, type) and issubclass(value, _failures.LedgerError)
)


def error_file(operations: Iterable[Operation]) -> tuple[str, str]:
    refusals = sorted({refusal for each in operations for refusal in each.refusals()})
    classes: dict[str, str] = {}
    lines = []
    for status, code, meaning in refusals:
        if code not in classes:
            classes[code] = name = camel_case(code)
            if name not in _TRUNK:
                family = _failures.FAMILY_OF_STATUS.get(status, _failures.Refused)
                lines += [f"class {name}({family.__name__}):", *docstring(meaning, 1)]
    table = "".join(f"{code!r}: {name}," for code, name in classes.items())
    lines.append(f"ERROR_OF_CODE: Mapping[str, type[Refused]] = {{{table}}}")
    lines.append(f"__all__ = {['ERROR_OF_CODE', *sorted({*_TRUNK, *classes.values()})]}")
    imports = [f"from learning_ledger._failures import {', '.join(_TRUNK)}"]
    summary = "Every exception. A code that this release does not know gets its status's class."
    return "errors.py", module(summary, lines, imports)
