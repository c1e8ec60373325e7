"""The first page of --help, with its commands in sections."""

from typing import Any

from typer.core import TyperGroup

from app.cli.exit_codes import ExitCode

SECTIONS = {
    "Run the service": ("serve", "company", "db", "verify", "image", "tombstones", "secret"),
    "See what agents retained": (
        "summary",
        "list",
        "search",
        "show",
        "evidence",
        "memory",
        "recall",
        "usage",
        "activity",
    ),
    "Control what they learn": ("change", "suspend", "agents", "freeze", "snapshot", "checkpoint"),
    "Respond to a bad memory": ("trace", "contain", "uncontain"),
    "Answer for a person's data": ("people", "export", "forget", "receipt"),
    "Erase and keep": ("find", "redact", "retention", "hold"),
    "Move in": ("import",),
    "Give access": ("whoami", "key", "account", "sso", "webhook", "project-id", "mcp"),
}

_CODES = ", ".join(f"{code.value} {code.name.lower().replace('_', ' ')}" for code in ExitCode)

EPILOG = f"""\
The commands that run the service open its database. The others call the service at LEDGER_URL
(by default http://127.0.0.1:8000) with the key in LEDGER_TOKEN.

Exit codes: {_CODES}.
"""


class SectionedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, names in SECTIONS.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(limit=200))
                for name in names
                if name in self.commands
            ]
            with formatter.section(title):
                formatter.write_dl(rows)
