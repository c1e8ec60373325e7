"""The command's flags and arguments as data, and the changes to them that would break a script."""

from typer.main import get_command

from app.cli.main import cli


def every_command(command=None, path=""):
    """Each command and group with the words that lead to it, the root's being empty."""
    command = command or get_command(cli)
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from every_command(inner, f"{path} {name}".strip())
