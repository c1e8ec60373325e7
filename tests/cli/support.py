"""Reading what the command printed, and sitting at its terminal."""

import json
import os
import pty
import select
import signal
import subprocess
import termios
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.processes import COMMAND, environment

# Sets the title, clears the screen twice over, overwrites the line, and reverses the text.
HOSTILE = "\x1b]0;x\x07\x1b[2J\x9b2J\r\x08\u202e[red]x[/red]"
HOSTILE_SHOWN = r"\x1b]0;x\x07\x1b[2J\x9b2J\r\x08\u202e[red]x[/red]"


def output(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def lines(result):
    return [json.loads(line) for line in output(result).splitlines()]


def rows(result):
    return [line.split("\t") for line in output(result).splitlines()]


def is_plain(text):
    return text.replace("\n", "").replace("\t", "").isprintable()


class Terminal:
    def __init__(self, keyboard, process):
        self._keyboard, self._process = keyboard, process
        self._received, self._answered = b"", 0

    @property
    def screen(self):
        return self._received.decode().replace("\r\n", "\n")

    def answer(self, question, keys):
        while question.encode() not in self._received[self._answered :]:
            assert self._read(), self.screen
        self._answered = len(self._received)
        self._wait_until_it_reads()
        os.write(self._keyboard, keys.encode())

    def _wait_until_it_reads(self):
        # Python misses a Ctrl-C that falls between its prompt and its read.
        status = Path(f"/proc/{self._process.pid}/status")
        while status.exists() and "State:\tR" in status.read_text():
            time.sleep(0.005)

    def finish(self):
        """The exit code."""
        while self._read():
            pass
        return self._process.wait(60)

    def _read(self):
        assert select.select([self._keyboard], [], [], 120)[0], self.screen
        try:
            received = os.read(self._keyboard, 65536)
        except OSError:
            return False
        self._received += received
        return bool(received)


@contextmanager
def at_terminal(variables, *arguments, columns=100):
    """The command in a process whose controlling terminal the test holds."""
    keyboard, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    # A session's leader takes the first terminal that it opens for its own.
    attach = ["sh", "-c", f'exec "$@" <>{os.ttyname(terminal)} >&0 2>&0', "sh"]
    process = subprocess.Popen(
        [*attach, *COMMAND, *arguments],
        env=environment({"TERM": "xterm", "COLUMNS": ""} | variables),
        stdin=terminal,
        start_new_session=True,
        # A suite that was started in the background would pass on that it ignores Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal)
    try:
        yield Terminal(keyboard, process)
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
