"""Do the batched loop, the textbook loop, the dense strategy and the checker agree on small random problems?

    python -m benchmarks.agreement 2000

They agree when their intervals [score, upper_bound] overlap, and each answer survives rescoring. The dense
strategy is forced on, except where a problem lists its candidates.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace
from unittest import mock

from rast_ref.oracle.answers import read_answer
from rast_ref.oracle.checker import Scorer, bracket
from rast_ref.oracle.claims import FLOAT64, faults_of
from rast_ref.oracle.documents import encode
from rast_ref.oracle.random_problems import random_problem
from rast_ref.oracle.solve import CAPABILITIES, solve
from rast_ref.search.fast import strategy

SUPPORTS = set(CAPABILITIES) - {"best_matches", "bound", "max_boxes"}
MAX_BOXES = {"batched": 2_000_000, "textbook": 2_000, "dense": 2_000_000}
MAX_TESTS = 3_000_000


def solved(problem, method):
    if method != "dense":
        return solve(problem, method=method)
    with mock.patch.object(strategy, "most_pairs_to_list", return_value=0):
        return solve(problem)


def compare(problem, seconds):
    """Give what is wrong, and who decided the problem. CPU time is added to `seconds`."""
    scorer, intervals, wrong, decided = Scorer(problem), {}, [], set()
    for method, max_boxes in MAX_BOXES.items():
        started = time.process_time()
        answer = read_answer(solved(replace(problem, max_boxes=max_boxes), method), problem)
        seconds[method] += time.process_time() - started
        wrong += [f"{method}: {fault.message}" for fault in faults_of(answer, scorer, FLOAT64)]
        intervals[method] = answer.score, answer.upper_bound
        if answer.status in ("optimal", "no_match"):
            decided.add(method)
    started = time.process_time()
    reached, bound, _ = bracket(scorer, max_tests=MAX_TESTS)
    seconds["checker"] += time.process_time() - started
    intervals["checker"] = reached, bound
    if bound < problem.least_score or not FLOAT64.exceeds(bound, reached * (1 + problem.allowed_gap)):
        decided.add("checker")
    lows, highs = zip(*intervals.values(), strict=True)
    if FLOAT64.exceeds(max(lows), min(highs)):
        wrong.append(f"the intervals do not overlap: {intervals}")
    return wrong, decided


def run(count, seed, size):
    """Print each disagreement with its problem, and give the counts and the times."""
    counts, seconds = Counter(), Counter()
    for index in range(count):
        problem = random_problem(seed, index, SUPPORTS, size)
        wrong, decided = compare(problem, seconds)
        counts.update(f"with {name}" for name in problem.needs & {"angles", "undirected", "tolerances", "candidates"})
        counts.update(f"decided by {name}" for name in decided)
        counts.update({"problems": 1, "decided by all": int(len(decided) == 4), "disagreements": int(bool(wrong))})
        if left_open := {"batched", "dense"} - decided:
            print(f"{problem.id} is left open by {' and '.join(sorted(left_open))}", flush=True)
        if wrong:
            print(*wrong, encode(problem.document()).decode(), sep="\n", flush=True)
    return counts, seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=6, help="the most reference points")
    counts, seconds = run(**vars(parser.parse_args()))
    for name, count in sorted(counts.items()):
        print(f"{name}: {count}")
    print("CPU seconds:", ", ".join(f"{name} {total:.1f}" for name, total in seconds.items()))
    raise SystemExit(counts["disagreements"] > 0)
