"""What all commands share, such as an output that cannot be written."""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

HELLO = b'{"version":1,"task":"hello"}\n'
# One flushes as it goes, and the other leaves its output in the buffer.
COMMANDS = pytest.mark.parametrize("command", ["solve", "plugins"])


def run(command, output):
    variables = os.environ | {"PYTHONUNBUFFERED": ""}
    arguments = [sys.executable, "-m", "rast_ref", command]
    done = subprocess.run(arguments, input=HELLO, stdout=output, stderr=subprocess.PIPE, env=variables)
    return done.returncode, done.stderr.decode()


@COMMANDS
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk(command):
    with Path("/dev/full").open("wb") as full:
        assert run(command, full) == (2, "rast-ref: No space left on device: check where the output goes\n")


@COMMANDS
@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as an invalid argument")
def test_a_closed_pipe_is_quiet_and_is_not_taken_for_no_match(command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert run(command, pipe) == (141, "")


def test_the_version(cli):
    assert cli("--version").stdout == f"rast-ref {version('rast-ref')}\n"


def test_a_name_in_a_message_cannot_act_on_the_terminal(cli):
    done = cli("verify", "\x1b[2J", "b")
    assert done.returncode == 2 and "cannot read \\x1b[2J" in done.stderr
