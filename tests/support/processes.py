"""The command, and real server processes on loopback."""

import asyncio
import json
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
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each process compiles the service anew.
    return inherited | {"PYTHONPATH": str(ROOT), "NO_COLOR": "1"} | variables


def run_command(variables, *arguments, command=COMMAND, **options):
    options.setdefault("env", environment(variables))
    options.setdefault("input", "")
    return subprocess.run(
        [*command, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )


def printed(result):
    """The JSON that a command printed, which must have succeeded."""
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def failed(result, naming, *, code=1):
    """Asserts that a command failed with nothing but one line, which holds the text `naming`."""
    assert (result.returncode, result.stdout) == (code, ""), result.stderr
    assert re.fullmatch(f"error: .*{re.escape(naming)}.*\n", result.stderr), result.stderr
    return result.stderr


async def eventually(condition):
    """Awaits the condition again and again until it holds."""
    async with asyncio.timeout(120):
        while not await condition():
            await asyncio.sleep(0.02)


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

    @property
    def log(self):
        """The lines since it began to serve, all of which must be JSON."""
        _, *lines = self.output.partition("serving on ")[2].splitlines()
        return [json.loads(line) for line in lines]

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

    async def stop(self, number=signal.SIGTERM):
        """Sends the signal, and gives the exit status."""
        self.process.send_signal(number)
        return await asyncio.to_thread(self.process.wait, 60)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def close(self):
        self.kill()
        self._output.close()
