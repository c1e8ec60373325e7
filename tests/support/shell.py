"""Running lines of the manual as a reader's shell would."""

import os
import shlex
import signal
import subprocess
from contextlib import contextmanager, suppress

from tests.support.processes import COMMAND, environment


@contextmanager
def shell(script, variables, folder):
    """What it starts in the background lives until the block ends."""
    programs = folder / ".venv/bin"
    programs.mkdir(parents=True)
    for name, command in {"learning-ledger": COMMAND, "python": COMMAND[:1]}.items():
        (programs / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (programs / name).chmod(0o700)
    variables |= {"PATH": f"{programs}:{os.environ['PATH']}", "no_proxy": "*"}
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=folder,
            env=environment(variables),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
