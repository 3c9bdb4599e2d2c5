"""Time every command and public function, on generated inputs of a usual size and of ten times that.

    python benchmarks/performance.py [WORD...]

With words, only the rows whose first two cells hold one of them are measured. workloads.py lists the rows.
Each measurement has a process of its own. Needs Linux or macOS.
"""

import argparse
import compileall
import contextlib
import json
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HEADING = "| job | input | call, s | MB | command, s | MB | outcome |\n|---|---|--:|--:|--:|--:|---|"
SHORT, REPEATS = 0.3, 3  # a job that takes fewer seconds is repeated, and its least time counts


def time_call():
    """Make the pickled call, and give its CPU seconds, without the imports, and its outcome."""
    call, times = pickle.loads(Path("call.pickle").read_bytes()), []
    while len(times) < REPEATS and sum(times) < SHORT:
        started = time.process_time()
        result = call()
        result = list(result) if isinstance(result, Iterator) else result
        times.append(time.process_time() - started)
    results = result if isinstance(result, list) else [result]
    outcomes = {getattr(each, name, None) for each in results for name in ("status", "verdict", "outcome")}
    return min(times), ", ".join(sorted(outcomes - {None}))


def watch(command):
    """Run a command, and give its CPU seconds, peak megabytes and exit status.

    A child's peak starts at its parent's, so this runs in a process that has loaded nothing large.
    """
    status = subprocess.call(command, stdout=sys.stderr)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), status


def measured(command, stdin=b""):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"XDG_CACHE_HOME": cache, "PYTHONPATH": str(ROOT)}
        watcher = [sys.executable, __file__, "--watch", *map(str, command)]
        done = subprocess.run(watcher, input=stdin, env=environment, capture_output=True, check=True)
    seconds, megabytes, status = json.loads(done.stdout)
    if status not in (0, 1) or b"Traceback" in done.stderr:  # 1 is also "no match"
        raise SystemExit(f"{command} failed:\n{done.stderr.decode()[-2000:]}")
    return seconds, megabytes, status


def cells(job):
    """Measure a job's call and its command, where it has them."""
    call, command, outcome = ["", ""], ["", ""], ""
    if job.call:
        Path("call.pickle").write_bytes(pickle.dumps(job.call))
        megabytes = measured([sys.executable, __file__, "--call"])[1]
        seconds, outcome = json.loads(Path("call.json").read_text())
        call = [f"{seconds:.3f}" if seconds < 0.1 else f"{seconds:.2f}", f"{megabytes:.0f}"]
    if job.command:
        runs = []
        while len(runs) < REPEATS and (not runs or runs[0][0] < SHORT):
            runs.append(measured(job.command, job.stdin))
        seconds, megabytes, status = min(runs)
        command, outcome = [f"{seconds:.2f}", f"{megabytes:.0f}"], outcome or f"exit {status}" * bool(status)
    return [*call, *command, outcome]


def main(words):
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sys.path.insert(0, str(ROOT))
    from benchmarks.workloads import rows

    compileall.compile_dir(ROOT / "rast_ref", quiet=1)  # as pip does when it installs
    print(HEADING)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, given, prepare in rows():
            start = f"| {name} | {given} |"
            if not words or any(word in start for word in words):
                print(f"{start} {' | '.join(cells(prepare()))} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--watch"]:
        print(json.dumps(watch(sys.argv[2:])))
    elif sys.argv[1:] == ["--call"]:
        Path("call.json").write_text(json.dumps(time_call()))
    else:
        parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
        parser.add_argument("words", nargs="*", metavar="WORD")
        main(**vars(parser.parse_args()))
