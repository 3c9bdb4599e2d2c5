"""Test a port: ask it every problem that it supports, then shrink and save one that it fails."""

import hashlib
import itertools
import os
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rast_ref.errors import RastError
from rast_ref.files.atomic import writing
from rast_ref.oracle.cases import Case, boundary_cases, random_cases, vectors
from rast_ref.oracle.claims import PRECISIONS, Fault, Precision
from rast_ref.oracle.documents import Document, encode
from rast_ref.oracle.judge import has_no_tie, judge
from rast_ref.oracle.picture import picture
from rast_ref.oracle.port import Port, PortFailed
from rast_ref.oracle.problem import Problem
from rast_ref.oracle.report import Report, Result, Saved
from rast_ref.oracle.shrink import shrink

MOST_FAILURES = 20
MOST_HANG_SECONDS = 50
SHRINK_SECONDS = 15
FLUSH = "flush standard output after each line"


class Attempt(NamedTuple):
    case: Case
    fault: Fault | None
    reply: Document | None = None
    seconds: float | None = None


def check_port(
    command: Sequence[str | Path] | str | Path,
    cases: Iterable[Case] | None = None,
    *,
    random: int = 1000,
    seed: int = 0,
    timeout: float = 10,
    startup: float = 30,
    folder: str | Path = "port-failures",
) -> Report:
    """Run `command` on the cases and then on `random` random problems. The report is true only if the port passed.

    By default the cases are the shipped vectors and the boundary problems. A failing problem is saved in `folder`.
    """
    if not (words := [os.fspath(word) for word in ([command] if isinstance(command, str | Path) else command)]):
        raise RastError("the command is empty: give the port's program and its arguments")
    if not (0 < timeout <= 1e6 and 0 < startup <= 1e6):
        raise RastError(f"timeout is {timeout} and startup is {startup}: give seconds above 0, up to a million")
    port = Port(words, startup)
    try:
        name, precision, supports = port.start()
        report = Report(name, precision, sorted(supports))
        standard = [vectors(), boundary_cases(seed, supports, PRECISIONS[precision])] if cases is None else [cases]
        asked = itertools.chain(*standard, random_cases(random, seed, supports))
        if failures := _run(port, asked, report, timeout):
            smallest = _smallest(port, *failures[0], report, timeout)
            again = ["--timeout", f"{timeout:g}", "--startup", f"{startup:g}", "--", *words]
            try:
                report.saved = _save(smallest, failures[0][0], Path(folder), again)
            except (OSError, RastError) as error:  # the verdict still stands, and must not be lost
                report.notes.append(f"The failing problem was not saved ({error}): give --save another folder.")
        elif not any(cases is not None or result.task == "match" for result in report.having("passed")):
            report.error = "it was asked no search: declare match, a family and a quality in the answer to hello"
        return report
    except PortFailed as failure:
        advice = f"; {FLUSH}" if failure.fault.kind == "hang" else ""
        return Report(_quoted(words), error=f"at start-up [{failure.fault.kind}]: {failure}{advice}")
    finally:
        port.close(patience=1)


def _attempt(port: Port, case: Case, precision: Precision, timeout: float) -> Attempt:
    try:
        reply, seconds = port.ask(case.document, timeout)
    except PortFailed as failure:
        return Attempt(case, failure.fault)
    return Attempt(case, judge(case, reply, precision), reply, seconds)


def _run(port: Port, cases: Iterable[Case], report: Report, timeout: float) -> list[tuple[Case, Fault]]:
    failures = []
    for case in cases:
        result = Result(case.document["id"], case.task, "skipped", case.flag, case.catches)
        if lacking := case.needs - {*report.supports, report.precision}:
            report.results.append(replace(result, message=" and ".join(sorted(lacking))))
            continue
        _, fault, _, seconds = _attempt(port, case, PRECISIONS[str(report.precision)], timeout)
        if fault and fault.kind == "hang":
            has_answered = any(earlier.seconds is not None for earlier in report.results)
            fault = Fault("hang", f"{fault.message}; {_cause_of_hang(case) if has_answered else FLUSH}")
        result = replace(result, outcome="passed", seconds=seconds, our_seconds=case.ours.seconds)
        report.results.append(
            replace(result, outcome="failed", fault=fault.kind, message=fault.message) if fault else result
        )
        if fault:
            failures.append((case, fault))
            hangs = sum(fault.kind == "hang" for _, fault in failures)
            if len(failures) == MOST_FAILURES or hangs * timeout >= MOST_HANG_SECONDS:
                report.notes.append(f"The run ended early, after {len(failures)} failures.")
                break
    return failures


def _cause_of_hang(case: Case) -> str:
    """Give the likeliest cause, for a port that has answered other problems."""
    problem = case.problem
    if problem is None or problem.task == "bound":
        return "this needs no search, so look for a loop that does not end"
    if "unlimited" in problem.needs:
        return "the translation is unlimited: limit it by the points, and turn about a point among the reference points"
    if len(problem.reference) * len(problem.scene) > 10_000:
        return "the problem is large: look for work that grows with the square of a list's length, or raise --timeout"
    if not has_no_tie(problem):
        return "the problem may have a tie: set boxes aside at the accuracy, and cap their number"
    if problem.quality == "gaussian":
        return "the quality is Gaussian: drop a box whose bound is within the gap of the best score"
    return "drop boxes whose bound only equals the best score, and check the order of boxes with equal bounds"


def _smallest(port: Port, case: Case, fault: Fault, report: Report, timeout: float) -> Attempt:
    """Give the smallest form of a failing case that still fails in a fresh process."""
    precision = PRECISIONS[str(report.precision)]
    patience = timeout
    if fault.kind == "hang":  # one would use up the time for shrinking, so wait less, and confirm with the full timeout
        patience = min(timeout, max([0.5, *(5 * (result.seconds or 0) for result in report.results)]))

    def fails(problem: Problem) -> bool:
        found = _attempt(port, Case.of(problem), precision, patience).fault
        return found is not None and found.kind == fault.kind

    smaller = [] if case.problem is None else [Case.of(shrink(case.problem, fails, SHRINK_SECONDS))]
    for trial in (*smaller, case):
        port.close()
        if (attempt := _attempt(port, trial, precision, timeout)).fault:
            return attempt
    report.notes.append("That problem passes in a fresh process: look for state that is left from earlier problems.")
    return Attempt(case, fault)


def _save(attempt: Attempt, original: Case, folder: Path, command: list[str]) -> Saved:
    """Write the problem, the command that replays it, and its picture."""
    case, fault, reply, _ = attempt
    assert fault is not None
    line = encode(case.document)
    # The name comes from the content, so a file of that name is either equal, or one that the user edited and keeps.
    paths = (folder / f"{fault.kind}-{hashlib.sha256(line).hexdigest()[:digits]}.jsonl" for digits in range(8, 65))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == line)
    replay = _quoted(["rast-ref", "check-port", "--problems", str(path), "--save", str(folder), *command])
    folder.mkdir(parents=True, exist_ok=True)
    for target, content in (
        (path, line),
        (path.with_suffix(".cmd" if os.name == "nt" else ".sh"), os.fsencode(replay) + b"\n"),
    ):
        with writing(target) as file:
            file.write(content)
    drawing = None
    if case.problem is not None:
        with writing(drawing := str(path.with_suffix(".png"))) as file:
            picture(case.problem, reply, next(iter(case.witnesses), None), fault.message).save(file, "png")
    return Saved(case.document["id"], *fault, original.sizes, case.sizes, str(path), drawing, replay)


def _quoted(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
