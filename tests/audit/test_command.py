import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from app.store.ledger.rows import LEDGER
from tests.audit.support import append, checkpoint
from tests.support.processes import COMMAND, environment


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_a_sound_company_passes_against_a_note_saved_on_windows(
    company, deployment, tmp_path, encoding
):
    await append(company.store, count=2)
    note = (await checkpoint(company.admin))["note"]
    (tmp_path / "note").write_bytes((note + "\n").replace("\n", "\r\n").encode(encoding))
    done = deployment.command("verify", company.id, "--checkpoint", tmp_path / "note", "--json")

    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == {
        "contract_version": 1,
        "report": {"ok": True, "chains": 2, "rows": 3, "erased_rows": 0, "problems": []},
    }


@pytest.mark.sqlite
async def test_faults_are_listed_and_stored_text_stays_text(company, deployment, tmp_path):
    (row,) = await company.rows(LEDGER)
    await company.alter(LEDGER, row, chain_key="c\x1b[2J\x9b\n[bold]")
    done = deployment.command("verify", company.id)

    fault, advice, summary = done.stdout.splitlines()
    assert done.returncode == 1
    assert fault.startswith('ledger row (kind "credential_bootstrapped", time ')
    assert fault.endswith(rf"[chain c\x1b[2J\x9b\n[bold], row {row.id}]")
    assert advice.startswith("What to do: Keep a copy of the database")
    assert summary == "Not sound: 1 problem in 1 ledger row on 1 chain, 0 erased."


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "there is no company 'nobody'"),
        (["--checkpoint", "absent"], "cannot read the checkpoint absent"),
        (["--checkpoint", "large"], "large is not a checkpoint"),
        (["--checkpoint", "diary"], "diary is not a checkpoint"),
        (["--checkpoint", "binary"], "binary is not a checkpoint"),
    ],
)
def test_bad_arguments_end_in_one_line(deployment, tmp_path, arguments, message):
    (tmp_path / "large").write_bytes(bytes(3_000_000))
    (tmp_path / "diary").write_text("Dear diary,\n")
    (tmp_path / "binary").write_bytes(bytes(range(255, 0, -1)))
    done = deployment.command("verify", "nobody", *arguments, cwd=tmp_path)

    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert message in line


@pytest.mark.sqlite
async def test_a_terminal_shows_progress_beside_the_result(company, deployment):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "verify", company.id],
        env=environment(deployment.variables | {"TERM": "xterm"}),
        stdout=subprocess.PIPE,
        stderr=terminal,
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # So Linux says that the other end has closed.
            while more := os.read(screen, 4096):
                shown += more
        os.close(screen)
        assert process.stdout.read() == b"Sound: 1 ledger row on 1 chain, 0 erased.\n"

    assert b"Verifying" in shown
    assert b"100%" in shown
