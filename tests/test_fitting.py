"""The least-squares fitter, against SciPy's."""

import numpy as np
import pytest
from scipy import optimize

from rast_ref import RST, Affine
from rast_ref.families import matrix_of
from rast_ref.fitting import Fitter, fit_similarities, mapped

TRUTH = (300, -120, 2.0, 1.3)
FAMILIES = [RST(), RST(tx=(0, 250), scale=(0.5, 1.25), pivot=(9, 9)), Affine(ty=(-99, 0)), RST(angle=2, scale=1.3)]


def noisy_pairs(origin=0):
    rng = np.random.default_rng(1)
    source = rng.uniform(0, 1000, (60, 2)) @ (1, 1j) + origin
    target = mapped(matrix_of(RST(), TRUTH), source) + rng.normal(0, 5, (60, 2)) @ (1, 1j)
    return source, target, np.exp(2j * np.pi * rng.random(60))


def least_cost(family, residuals):
    low, high = np.array(list(family.ranges.values())).T
    start = np.clip([*TRUTH, 1.3, 0][: len(low)], low, high)
    return 2 * optimize.least_squares(residuals, start, bounds=(low, high + 1e-12)).cost


@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_point_to_point(family):
    source, target, _ = noisy_pairs()

    def residuals(parameters):
        return (target - mapped(matrix_of(family, parameters), source)).view(float)

    ours = Fitter(family).fit(source, target)
    low, high = np.array(list(family.ranges.values())).T
    assert ((low <= ours) & (ours <= high)).all()
    assert residuals(ours) @ residuals(ours) <= least_cost(family, residuals) * 1.0001


@pytest.mark.parametrize("family", [RST(), Affine()], ids=str)
def test_point_to_line_ignores_errors_along_the_lines(family):
    source, target, normals = noisy_pairs()
    target += 40j * normals

    def residuals(parameters):
        return ((target - mapped(matrix_of(family, parameters), source)) / normals).real

    ours = Fitter(family).fit(source, target, normals=normals)
    assert residuals(ours) @ residuals(ours) <= least_cost(family, residuals) * 1.0001


def test_a_far_origin_costs_no_accuracy():
    source, target, _ = noisy_pairs(origin=5e6 + 7e6j)
    shift, factor = fit_similarities(source, target, np.ones(60))
    ours = matrix_of(RST(), Fitter(RST()).fit(source, target))
    assert np.abs(mapped(ours, source) - (shift + factor * source)).max() < 1e-4
