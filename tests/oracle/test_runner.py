"""Ports that break the protocol, and ports that try to pass without searching."""

import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from rast_ref import RastError
from rast_ref.oracle import Case, check_port

SCRIPT = """
import json, os, subprocess, sys, time
def say(**fields):
    print(json.dumps(dict(version=1, id=problem["id"]) | fields), flush=True)
for count, line in enumerate(sys.stdin):
    problem = json.loads(line)
    if problem["task"] == "hello":
        say(name={name!r}, precision="float64", supports={supports!r})
        continue
{body}
"""
RIGHT = 'say(status="optimal", score=3, upper_bound=3, parameters=dict(tx=5, ty=0, angle=0, scale=1))'


def port(body, supports=("match", "rst", "bounded"), name="mock"):
    return [sys.executable, "-ISc", SCRIPT.format(body=textwrap.indent(body, "    "), supports=supports, name=name)]


@pytest.fixture
def check(problem, tmp_path):
    def run(command, repeats=1, **options):
        cases = [Case.read(problem)] * repeats
        return check_port(command, cases, **{"random": 0, "folder": tmp_path} | options)

    return run


def test_rast_ref_solve_passes_everything(cli, tmp_path):
    run = cli("check-port", "--random", 50, "--", sys.executable, "-m", "rast_ref", "solve", cwd=tmp_path)
    assert run.returncode == 0, run.stdout
    assert run.stdout.endswith("0 failed, 0 skipped\n")


@pytest.mark.parametrize(
    ("body", "fault", "words"),
    [
        ("sys.exit('out of cheese')", "crash", "out of cheese"),
        ("os.abort()", "crash", "before it finished"),
        ("print('thinking...', flush=True)", "garbage", "thinking..."),
        ("print(flush=True)", "garbage", "0 JSON objects"),
        ("os.write(1, b'\\xff\\n')", "garbage", "utf-8"),
        ("say(id='other')", "garbage", "'other'"),
        ("say(status='optimal', score=float('nan'), upper_bound=3)", "garbage", "score is nan"),
        ("say(status='optimal', score=3, upper_bound=3, parameters={'tx': 5})", "garbage", "ty is missing"),
        ("say(error='not today')", "error", "not today"),
        ("say(status='no_match', score=0, upper_bound=0)", "bound", "scores 3"),
        ("say(status='stopped', score=0, upper_bound=99)", "status", "no limit"),
        ("say(status='unresolved', score=0, upper_bound=99)", "unresolved", "ample"),
    ],
)
def test_a_failure_is_reported_and_saved(check, body, fault, words):
    report = check(port(body))
    (result,) = report.results
    assert (report.passed, result.fault) == (False, fault) and words in result.message
    assert sum(report.saved.points) <= 2 and Path(report.saved.picture).exists()
    assert json.loads(json.dumps(report.document()))["counts"]["failed"] == 1


def test_a_hang_ends_the_processes_of_the_port(check, tmp_path):
    beat = f"import time\nwhile True: open({str(tmp_path / 'beat')!r}, 'a').write('.'); time.sleep(0.02)"
    command = port("time.sleep(60)")
    child = f"subprocess.Popen([sys.executable, '-ISc', {beat!r}])"
    command[-1] = command[-1].replace(
        "def say", f"{child}\nwhile not os.path.exists({str(tmp_path / 'beat')!r}): pass\ndef say"
    )
    report = check(command, timeout=0.1)
    assert [result.fault for result in report.results] == ["hang"] and "flush" in report.text()
    beats = (tmp_path / "beat").read_text()
    time.sleep(0.2)
    assert (tmp_path / "beat").read_text() == beats


def test_the_run_goes_on_after_a_hang_and_names_its_likely_cause(problem, tmp_path, monkeypatch):
    monkeypatch.setattr("rast_ref.oracle.runner.SHRINK_SECONDS", 0)
    unlimited = problem | {"ranges": problem["ranges"] | {"tx": None, "ty": None}}
    command = port(
        f"if problem['ranges']['tx'] is None: time.sleep(60)\n{RIGHT}", ("match", "rst", "bounded", "unlimited")
    )
    report = check_port(command, map(Case.read, [problem, unlimited, problem]), random=0, timeout=1, folder=tmp_path)
    assert [result.fault for result in report.results] == [None, "hang", None]
    assert "turn about a point" in report.text() and "flush" not in report.results[1].message


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM that a program can catch")
def test_sigterm_ends_the_port(problem, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(problem))
    command = port("open('new', 'w').write(str(os.getpid())); os.rename('new', 'pid'); time.sleep(60)")
    words = [sys.executable, "-m", "rast_ref", "check-port", "--problems", "p.json", "--", *command]
    with subprocess.Popen(words, cwd=tmp_path) as process:
        while not (tmp_path / "pid").exists() and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
    assert process.returncode == 143
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_only_a_report_that_passed_is_true(check):
    assert check(port(RIGHT)) and not check(port("say(error=1)")) and not check([sys.executable, "-ISc", "pass"])


def test_a_saved_problem_that_was_edited_is_kept(check):
    saved = Path(check(port("say(error=1)")).saved.problem)
    saved.write_text("edited")
    assert Path(check(port("say(error=1)")).saved.problem) != saved and saved.read_text() == "edited"


def test_much_standard_error_and_a_slow_start_do_no_harm(check):
    command = port(f"sys.stderr.write('x' * 500_000)\n{RIGHT}")
    command[-1] = "import time; time.sleep(4)" + command[-1]
    assert check(command, timeout=3).passed


def test_state_left_from_an_earlier_problem_is_named(check):
    report = check(port(f"if count == 2: say(error='stale')\nelse: {RIGHT}"), repeats=2)
    assert [result.outcome for result in report.results] == ["passed", "failed"]
    assert "fresh process" in report.text()


@pytest.mark.parametrize("supports", [(), ("match",), ("rst", "bounded")])
def test_a_port_that_skips_everything_fails(check, supports, tmp_path):
    assert not check(port("", supports)).passed
    assert "declare match" in check_port(port("", supports), folder=tmp_path).error


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ([sys.executable, "-ISc", "pass"], "crash"),
        ([sys.executable, "-ISc", "import time; time.sleep(60)"], "hang"),
        (port("", ["match", "lables"]), "'lables'"),
    ],
)
def test_a_bad_start_fails(check, command, words):
    report = check(command, startup=0.5 if words == "hang" else 30)
    assert not report.passed and words in report.text()


def test_a_missing_command_is_bad_input(check, tmp_path):
    with pytest.raises(RastError, match="cannot run"):
        check([str(tmp_path / "absent")])


def test_the_verdict_survives_a_folder_that_cannot_be_written(check, tmp_path):
    (tmp_path / "file").touch()
    report = check(port("say(error=1)"), folder=tmp_path / "file")
    assert not report.passed and "not saved" in report.text()


def test_a_name_cannot_act_on_the_terminal(check):
    assert check(port(RIGHT, name="\x1b[2Jport")).text().startswith("\\x1b[2Jport")
