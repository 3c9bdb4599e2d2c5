"""How many mechanical mutants of the example C port does `check-port` catch? `python -m benchmarks.mutants`

A mutant changes one operator, constant, name or loop limit in docs/port/port.c. It is asked the problems of the
default run, and judged until its first failure. One that passes with other answers than the original's is printed,
after a second test on 2,000 unseen random problems. It takes about 5 minutes, and needs a POSIX system.
"""

import argparse
import re
import resource
import subprocess
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from rast_ref import RastError
from rast_ref.oracle import random_cases, vectors
from rast_ref.oracle.cases import boundary_cases
from rast_ref.oracle.claims import FLOAT64
from rast_ref.oracle.documents import decode_line, encode
from rast_ref.oracle.judge import judge

PORT = Path(__file__).parents[1] / "docs" / "port"
CPU_SECONDS, BYTES = 5, 2**29  # for a whole run; the original needs a tenth of each
SWAPS = {
    **{" < ": [" <= ", " > "], " <= ": [" < "], " > ": [" >= ", " < "], " >= ": [" > "], " == ": [" != "]},
    **{" != ": [" == "], " && ": [" || "], " || ": [" && "], " + ": [" - "], " - ": [" + "], " * ": [" / "]},
    **{" / ": [" * "], " += ": [" -= ", " = "], " /= ": [" *= "], "fmax(": ["fmin("], "hypot(": ["fmax("]},
    **{"sin(": ["cos("], "cos(": ["sin("], "[TX]": ["[TY]"], "[TY]": ["[TX]"], "[ANGLE]": ["[SCALE]"]},
    **{"[SCALE]": ["[ANGLE]"], "p->x": ["p->y"], "p->u": ["p->v"], "(!": ["("], "continue;": ["break;"]},
}
NUMBER, LOOP_LIMIT = r"(?<![\w.%])\d+(?![\w.])", r"; \w[\w>-]* <=? [\w.>-]+(?=;)"


def mutations(source):
    """Give (start, end, new text) for each mutation of the code after the declarations."""
    code = re.sub(r'/\*.*?\*/|"(?:\\.|[^"])*"', lambda found: "_" * len(found[0]), source, flags=re.DOTALL)
    for found in re.compile("|".join([*map(re.escape, SWAPS), NUMBER])).finditer(code, code.index("static real")):
        for new in SWAPS.get(found[0]) or [str(int(found[0]) + step) for step in (1, -1)]:
            yield *found.span(), new
    for found in re.finditer(LOOP_LIMIT, code):
        yield found.end(), found.end(), " - 1"


class Examination:
    """Some problems, with the verdict on each answer that has been seen."""

    def __init__(self, cases, path):
        self.cases, self.path = cases, path
        path.write_bytes(b"".join(encode(case.document) for case in cases))
        self.fault = cache(self.fault)

    def fault(self, index, line):
        try:
            fault = judge(self.cases[index], decode_line(line), FLOAT64)
        except RastError:
            return "garbage"
        return fault and fault.kind

    def run(self, program):
        """Give the first fault, if any, and the answers up to it."""
        with self.path.open("rb") as problems:
            options = {"stdin": problems, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen([program], preexec_fn=limit, **options) as process:
                lines, fault = [], None
                while not fault and len(lines) < len(self.cases):
                    lines.append(process.stdout.readline(2**20))
                    fault = self.fault(len(lines) - 1, lines[-1]) if lines[-1] else "crash or hang"
                process.kill()
        return fault, lines


def limit():
    for kind, most in (resource.RLIMIT_CPU, CPU_SECONDS), (resource.RLIMIT_AS, BYTES), (resource.RLIMIT_CORE, 0):
        resource.setrlimit(kind, (most, most))


def compiled(source, folder):
    (folder / "port.c").write_text(source, "utf-8")
    command = ["cc", "-O1", "-w", "-I", PORT, "-o", folder / "port", folder / "port.c", "-lm"]
    return None if subprocess.run(command, capture_output=True).returncode else folder / "port"


def measure(folder, only):
    source, counts = (PORT / "port.c").read_text("utf-8"), Counter()
    program = compiled(source, folder)
    hello = subprocess.run([program], input=b'{"task":"hello"}\n', capture_output=True).stdout
    supports = set(decode_line(hello)["supports"])
    cases = [*vectors(), *boundary_cases(0, supports, FLOAT64), *random_cases(1000, 0, supports)]
    cases = sorted((case for case in cases if case.needs <= {*supports, "float64"}), key=lambda c: max(c.sizes) > 100)
    default = Examination(cases, folder / "default.jsonl")
    unseen = Examination(list(random_cases(2000, 99, supports)), folder / "unseen.jsonl")
    original = default.run(program), unseen.run(program)
    assert original[0][0] is None and original[1][0] is None
    for number, (start, end, new) in enumerate(mutations(source)):
        if (only and number not in only) or not compiled(source[:start] + new + source[end:], folder):
            continue
        if (first := default.run(program))[0]:
            counts["caught"] += 1
            counts[f"caught: {first[0]}"] += 1
            continue
        second = unseen.run(program)
        outcome = "missed" if second[0] else "same answers" if (first, second) == original else "other right answers"
        counts[outcome] += 1
        line, before = source.count("\n", 0, start) + 1, source[:start].rpartition("\n")[2][-40:].lstrip()
        after = source[end:].partition("\n")[0][:25]
        print(f"{number}: {outcome}, line {line}: {before}[[{source[start:end]}=>{new}]]{after}", flush=True)
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", type=int, nargs="*", help="the numbers of the mutants to run; by default all")
    with tempfile.TemporaryDirectory() as folder:
        print(dict(sorted(measure(Path(folder), parser.parse_args().only).items())))
