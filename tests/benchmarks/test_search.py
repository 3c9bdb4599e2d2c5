"""Time the search on the shared suites: pytest tests/benchmarks --benchmark-only"""

import pytest

from benchmarks.accelerations import suite
from rast_ref import Bounded, Gaussian, match_many


def proved(benchmark, call, rounds=3):
    answers = benchmark.pedantic(call, rounds=rounds)
    assert {found.status for found in answers} == {"optimal"}


@pytest.mark.parametrize("name", ["paper", "clutter", "paired"])
def test_match(benchmark, shared, name):
    loaded = suite(shared / "problems", name)
    proved(benchmark, lambda: [planted.solve() for planted in loaded])


def test_match_many(benchmark, shared):
    loaded = suite(shared / "problems", "paper")
    sets = [(planted.reference, planted.scene) for planted in loaded]
    proved(benchmark, lambda: match_many(sets, family=loaded[0].family, quality=Bounded(4)))


def test_gaussian_on_paper(benchmark, shared):
    loaded = suite(shared / "problems", "paper")
    proved(benchmark, lambda: [planted.solve(Gaussian(2)) for planted in loaded])
