"""Our own search fails the default run once any field of its problems is slightly distorted."""

import pytest

from benchmarks.distortions import distortions, first_failure
from rast_ref.oracle.cases import boundary_cases
from rast_ref.oracle.claims import FLOAT32, FLOAT64
from rast_ref.oracle.solve import CAPABILITIES

DISTORTIONS = distortions()


@pytest.fixture(scope="module")
def boundaries():
    return list(boundary_cases(0, CAPABILITIES, FLOAT64))


@pytest.mark.parametrize("name", [name for name in DISTORTIONS if "1e-8" in name or "0.01%" in name])
def test_boundary_problems_catch_a_number_that_is_slightly_off(boundaries, name):
    assert first_failure(boundaries, *DISTORTIONS[name])


@pytest.mark.parametrize(
    ("name", "vector"),
    [("65,536 candidates", "long-lists/candidates"), ("scene.labels, 256 a point", "long-lists/several-labels")],
)
def test_a_vector_catches_a_list_that_is_cut_short(shipped, name, vector):
    assert first_failure([shipped[vector]], *DISTORTIONS[name])


def test_single_precision_may_round_but_not_shorten_a_range():
    cases = list(boundary_cases(0, {"match", "rst", "bounded", "gaussian", "pivot"}, FLOAT32))
    assert first_failure(cases, *DISTORTIONS["scene.xy in float32"], FLOAT32) is None
    assert first_failure(cases, "ranges.angle", lambda ends: [ends[0], ends[1] - (ends[1] - ends[0]) / 500], FLOAT32)
