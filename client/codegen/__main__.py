"""`scripts/client`."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from codegen.errors import error_file
from codegen.methods import method_files
from codegen.models import Models
from codegen.operations import read_operations
from codegen.schemas import Node, Schemas, Unsupported
from codegen.source import MARK

CLIENT = Path(__file__).parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/client")
    parser.add_argument("--document", type=Path, default=CLIENT.parent / "openapi/openapi.json")
    parser.add_argument("--package", type=Path, default=CLIENT / "src/learning_ledger")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if outdated")
    options = parser.parse_args()
    try:
        wanted = _formatted(dict(_files(json.loads(options.document.read_bytes()))))
    except Unsupported as failure:
        sys.exit(f"error: {failure}")
    present = _generated_in(options.package)
    outdated = sorted(name for name in wanted | present if wanted.get(name) != present.get(name))
    if options.check and outdated:
        sys.exit(f"error: run scripts/client, since these are outdated: {', '.join(outdated)}")
    for name in outdated:
        if name in wanted:
            _write(options.package / name, wanted[name])
        else:
            (options.package / name).unlink()


def _files(document: Node) -> Iterator[tuple[str, str]]:
    schemas = Schemas(document["components"]["schemas"])
    areas = read_operations(document, schemas)
    models = Models(schemas, areas)
    yield from models.files()
    yield from method_files(areas, models)
    yield error_file(chain(*areas.values()))
    contract = schemas.named["ErrorResponse"]["properties"]["contract_version"]["const"]
    version = document["info"]["version"]
    yield "_version.py", f"{MARK}\n__version__ = {version!r}\nCONTRACT_VERSION = {contract}\n"


def _formatted(files: dict[str, str]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as directory:
        for name, text in files.items():
            _write(Path(directory, name), text)
        ruff = [sys.executable, "-m", "ruff", "--quiet", "--config", str(CLIENT / "pyproject.toml")]
        for step in ("check --fix-only --unsafe-fixes --select F401,I,RUF022", "format"):
            subprocess.run([*ruff, *step.split(), "--no-cache", directory], check=True)
        return _generated_in(Path(directory))


def _generated_in(package: Path) -> dict[str, str]:
    texts = {path: path.read_text(encoding="utf-8") for path in package.rglob("*.py")}
    return {
        path.relative_to(package).as_posix(): text
        for path, text in texts.items()
        if text.startswith(MARK)
    }


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


main()
