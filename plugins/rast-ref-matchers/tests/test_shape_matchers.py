"""Shape contexts, spectral and low-distortion matching."""

from itertools import permutations

import numpy as np
import pytest
from rast_ref_matchers import LowDistortion, ShapeContext, Spectral
from rast_ref_matchers.low_distortion import bounds
from rast_ref_matchers.sets import spread
from rast_ref_matchers.shape_context import assign_with_dummies, shape_contexts, thin_plate
from rast_ref_matchers.shortlist import total_cost
from rast_ref_matchers.spectral import leading_eigenvector
from scipy.spatial.distance import cdist
from scipy.special import xlogy

from rast_ref.plugin import FeatureSet


def shape(xy):
    return FeatureSet(xy, (100, 100))


def share_right(matcher, x, y):
    order = np.random.default_rng(0).permutation(len(y))
    i, j = matcher.compare(shape(x), shape(y[order])).pairs.T
    assert len(set(i)) == len(set(j)) == len(i)
    return np.sum(order[j] == i) / min(len(x), len(y))


def test_shape_contexts_equal_counting(draw):
    xy = draw().xy
    unit = cdist(xy, xy).sum() / (40 * 39)
    for k, context in enumerate(shape_contexts(xy)):
        dx, dy = (np.delete(xy, k, axis=0) - xy[k]).T / unit
        edges = [0, 1 / 8, 1 / 4, 1 / 2, 1, 2], np.linspace(0, 2 * np.pi, 13)
        counts = np.histogram2d(np.hypot(dx, dy), np.arctan2(dy, dx) % (2 * np.pi), edges)[0]
        assert np.allclose(context, counts.ravel() / counts.sum())


def test_dummies_equal_enumeration(rng):
    for cost in rng.random((10, 4, 3)):
        padded = np.hstack([cost, np.full((4, 4), 0.4)])
        best = min(padded[range(4), chosen].sum() for chosen in permutations(range(7), 4))
        i, j = assign_with_dummies(cost, 0.4).T
        assert cost[i, j].sum() + 0.4 * (4 - len(i)) == pytest.approx(best)


def test_the_spline_solves_the_thin_plate_equations(rng):
    source, target = rng.normal(size=(2, 15, 2))
    r, plane = cdist(source, source), np.column_stack([np.ones(15), source])
    kernel = xlogy(r * r, r)
    system = np.block([[kernel + 0.7 * np.eye(15), plane], [plane.T, np.zeros((3, 3))]])
    w, affine = np.split(np.linalg.solve(system, np.vstack([target, np.zeros((3, 2))])), [15])
    warp, bending = thin_plate(source, target, 0.7)
    assert np.allclose(warp(source), kernel @ w + plane @ affine)
    assert bending == pytest.approx(np.trace(w.T @ kernel @ w))


def test_shape_contexts_undo_a_smooth_warp(draw):
    x = draw(70).xy
    y = 3 * (x + 4 * np.sin(x[:, ::-1] / 30)) + 1000
    assert share_right(ShapeContext(), x, y) == 1
    assert np.abs(ShapeContext().align(shape(x), shape(y)).warp(x) - y).mean() < 2


@pytest.mark.parametrize("matcher", [ShapeContext(turning=True), Spectral()])
def test_any_rotation(draw, matcher):
    x = draw().xy
    assert share_right(matcher, x, x @ np.array([[-0.6, 0.8], [-0.8, -0.6]])) == 1


@pytest.mark.parametrize("matcher", [Spectral(), LowDistortion()])
def test_clutter_on_either_side(draw, rng, matcher):
    x = draw(36).xy
    part = x[:30] + rng.normal(20, 0.3, (30, 2))
    assert share_right(matcher, part, x) > 0.9
    assert share_right(matcher, x, part) > 0.8


@pytest.mark.parametrize("matcher", [ShapeContext(), Spectral(), LowDistortion()])
def test_pairs_index_the_whole_of_a_large_set(draw, rng, matcher):
    x, order = draw(600, dimensions=8), rng.permutation(600)
    i, j = matcher.compare(x, FeatureSet(x.xy[order] + 7, x.size, x.descriptors[order])).pairs.T
    assert len(i) == matcher.points
    assert np.array_equal(order[j], i)


def test_spectral_equals_pygmtools(draw, rng):
    pygmtools = pytest.importorskip("pygmtools")
    x = draw(12).xy
    y = rng.permutation(x + rng.normal(0, 4, x.shape))
    change = (cdist(y, y)[:, None, :, None] - cdist(x, x)[None, :, None, :]) / (Spectral.tolerance * spread(x))
    apart = 1 - np.eye(12)
    affinity = apart[:, None, :, None] * apart[None, :, None, :] / (1 + change**2)
    expected = pygmtools.sm(affinity.reshape(144, 144), 12, 12)
    matcher = Spectral(refine=False)
    shortlist, agreement = matcher.agreement(shape(x), shape(y))
    vector = leading_eigenvector(agreement.reshape(144, 144)).reshape(12, 12)
    assert np.allclose(vector, np.take_along_axis(expected, shortlist.partners, axis=1), atol=1e-4)
    assert np.array_equal(matcher.compare(shape(x), shape(y)).pairs, np.argwhere(pygmtools.hungarian(expected)))


@pytest.mark.parametrize("seed", range(8))
def test_low_distortion_against_enumeration(seed):
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, 100, (6, 2))
    x, y = shape(xy[:5]), shape(rng.permutation(xy + rng.normal(0, 3, (6, 2))))
    shortlist, c, h = LowDistortion().costs(x, y)
    place = shortlist.partners.argsort(axis=1)
    choices = [place[range(5), partners] for partners in permutations(range(6), 5)]
    costs = np.array([total_cost(c, h, choice) for choice in choices])
    assert (bounds(c, h)[range(5), choices].sum(axis=1) <= costs + 1e-6).all()
    assert LowDistortion().compare(x, y).score == pytest.approx(1 - costs.min())


def test_shape_contexts_align_the_fish(data):
    x, y = (np.loadtxt(data / "fish" / f"fish_{role}.txt") for role in ("source", "target"))
    assert share_right(ShapeContext(), x, y) > 0.9
    assert np.linalg.norm(ShapeContext().align(shape(x), shape(y)).warp(x) - y, axis=1).mean() < 0.05


@pytest.mark.parametrize("matcher", [Spectral(), LowDistortion()])
def test_the_house(data, matcher):
    x, y = (np.loadtxt(data / "house" / name) for name in ("house5", "house35"))
    assert share_right(matcher, x, y) == 1
