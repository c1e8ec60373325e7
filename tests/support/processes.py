"""The command, and real server processes on loopback."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "app.cli"]


def environment(variables):
    """This process's environment, with no setting of the service but those given."""
    inherited = {name: value for name, value in os.environ.items() if "LEDGER_" not in name}
    return inherited | {"PYTHONPATH": str(ROOT), "NO_COLOR": "1"} | variables


def run_command(variables, *arguments, **options):
    options.setdefault("input", "")
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(variables),
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )


class Server:
    """`serve` on a free port, unless the arguments name one."""

    def __init__(self, variables, *arguments, command=COMMAND, **options):
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`
        options.setdefault("env", environment(variables))
        self.process = subprocess.Popen(
            [*command, "serve", "--port", "0", *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
            start_new_session=True,
            **options,
        )
        self.url = None

    @property
    def output(self):
        descriptor = self._output.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode()

    def wait_until_ready(self):
        deadline = time.monotonic() + 180
        while not (found := re.search(r"serving on (\S+)\n", self.output)):
            assert self.process.poll() is None, self.output
            assert time.monotonic() < deadline, self.output
            time.sleep(0.05)
        self.url = found[1]
        ready = httpx.get(f"{self.url}/ready", timeout=180, trust_env=False, verify=False)
        assert ready.status_code == 200, ready.text
        return self

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def close(self):
        self.kill()
        self._output.close()
