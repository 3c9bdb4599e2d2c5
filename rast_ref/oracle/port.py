"""Talk to a port: one process, one line each way, and a time limit on every wait."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence
from queue import Empty, Queue
from typing import IO, NamedTuple

from rast_ref.errors import RastError
from rast_ref.oracle.claims import PRECISIONS, Fault
from rast_ref.oracle.documents import VERSION, Document, choice, decode_line, encode, require_header, shown
from rast_ref.oracle.solve import CAPABILITIES

LONGEST_LINE = 64 * 2**20
HELLO = {"version": VERSION, "id": "hello", "task": "hello"}


class Declaration(NamedTuple):
    name: str
    precision: str
    supports: frozenset[str]


class PortFailed(RastError):
    """The port crashed, hung or wrote garbage."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.fault = Fault(kind, message)


class Port:
    """A port's process. It starts when it is first needed, and again after each failure."""

    def __init__(self, command: Sequence[str], startup: float) -> None:
        self.command, self.startup = list(command), startup
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> Declaration:
        """Start a fresh process, and read what it declares."""
        self.close()
        try:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(self.command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        except OSError as error:
            remedy = "give a program and its arguments as separate words, as in -- ./port or -- python port.py"
            raise RastError(f"cannot run {self.command[0]}: {error.strerror}; {remedy}") from error
        self._last_errors: deque[bytes] = deque(maxlen=5)
        self._error_reader = threading.Thread(
            target=_drain, args=(self._process.stderr, self._last_errors), daemon=True
        )
        self._error_reader.start()
        reply, _ = self.ask(HELLO, self.startup)
        try:
            if not isinstance(supports := reply.get("supports"), list):
                raise RastError(f"supports is {shown(supports)}: give an array of names")
            return Declaration(
                str(reply.get("name") or self.command[0]),
                choice(reply.get("precision"), "precision", PRECISIONS),
                frozenset(choice(name, "an item of supports", CAPABILITIES) for name in supports),
            )
        except RastError as error:
            raise self._failed("garbage", f"in its answer to hello, {error}") from error

    def ask(self, document: Document, timeout: float) -> tuple[Document, float]:
        """Give the port's answer, and the seconds that it took."""
        if self._process is None:
            self.start()
        assert self._process is not None
        request, lines = encode(document), Queue[tuple[bytes, float]]()
        started = time.perf_counter()
        # Writing can block as well as reading, so a thread does both.
        threading.Thread(target=_exchange, args=(self._process, request, lines), daemon=True).start()
        try:
            line, ended = lines.get(timeout=timeout)
        except Empty:
            raise self._failed("hang", f"no answer within {timeout:g} s") from None
        if not line.endswith(b"\n") and len(line) < LONGEST_LINE:
            raise self._failed("crash", f"{self._ending()} before it finished a line")
        try:
            reply = decode_line(line)
            require_header(reply)
            if reply.get("id") != document["id"]:
                raise RastError(f"id is {shown(reply.get('id'))}: give the problem's, {shown(document['id'])}")
        except RastError as error:
            raise self._failed("garbage", f"it wrote {line[:120].decode(errors='replace')!r}, but {error}") from error
        return reply, ended - started

    def close(self, patience: float = 0) -> None:
        """End the process, and any that it started. With patience, first let it see the end of its input."""
        process, self._process = self._process, None
        if process is None:
            return
        # Closing waits for a blocked write, which only the kill ends.
        threading.Thread(target=_close, args=(process.stdin,), daemon=True).start()
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(patience)
        finally:  # a signal may arrive during the wait
            _kill_with_children(process)
        process.wait()
        threading.Thread(target=_close, args=(process.stdout,), daemon=True).start()
        self._error_reader.join(1)

    def _ending(self) -> str:
        assert self._process is not None
        try:
            status = self._process.wait(1)
        except subprocess.TimeoutExpired:
            return "it closed its output"
        return f"it exited with status {status}" if status >= 0 else f"it died ({signal.strsignal(-status)})"

    def _failed(self, kind: str, message: str) -> PortFailed:
        self.close()
        said = b"".join(self._last_errors.copy()).decode(errors="replace").strip()
        return PortFailed(kind, f"{message}; its standard error ends {said!r}" if said else message)


def _kill_with_children(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        process.kill()
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for an ended group
            os.killpg(process.pid, signal.SIGKILL)


def _exchange(process: "subprocess.Popen[bytes]", request: bytes, lines: "Queue[tuple[bytes, float]]") -> None:
    assert process.stdin is not None and process.stdout is not None
    with contextlib.suppress(OSError, ValueError):  # a port that has ended may still have said why
        process.stdin.write(request)
        process.stdin.flush()
    with contextlib.suppress(OSError, ValueError):
        lines.put((process.stdout.readline(LONGEST_LINE), time.perf_counter()))


def _drain(stream: IO[bytes], last_lines: deque[bytes]) -> None:
    with stream:
        last_lines.extend(iter(lambda: stream.readline(200), b""))


def _close(stream: IO[bytes]) -> None:
    with contextlib.suppress(OSError):
        stream.close()
