"""No transformation in a box scores more than the box's bound, and children cover their parent."""

import itertools

import numpy as np
import pytest

from rast_ref import RST, Bounded, Gaussian, match
from rast_ref.interfaces import matrix_of
from rast_ref.search import Problem, candidate_pairs
from rast_ref.search.fast import strategy
from rast_ref.search.fast.anchor_votes import ShapeGrid, Votes
from rast_ref.search.fast.boxes import Boxes
from rast_ref.search.fast.children import Children
from rast_ref.search.fast.hough_grid import Cells, Grid
from rast_ref.search.fast.residuals import Residuals
from rast_ref.search.fast.second_order import _line_above, planes_above
from rast_ref.search.fast.space import Space
from rast_ref.search.ragged import Runs, starts_of


def space_of(reference, scene, family, quality, count="reference"):
    return Space(Problem(reference, scene, *candidate_pairs(reference, scene, None, 10**6), family, quality, count))


def matrix_at(space, point):
    """The matrix for a point of the search's space, not clipped to the ranges."""
    warp = space.family.warp_matrix(point[2:])[:2, :2]
    shift = point[:2] + space.origin - warp @ (space.centroid.real, space.centroid.imag)
    return matrix_of(space.family, [*shift, *point[2:]])


def near_the_best(space, rng, size, copies=1):
    """A box of the given size in scene units, about the best match, where bounds are tightest."""
    problem, root = space.problem, space.root()
    best = np.array(list(match(problem.reference, problem.scene, space.family, Bounded(1.5)).parameters.values()))
    best[:2] += space.family.warp_matrix(best[2:])[:2, :2] @ (space.centroid.real, space.centroid.imag) - space.origin
    half = np.minimum(root.half, size / np.array([1, 1] + [30] * (len(best) - 2)))
    centre = best[:, None] + half[:, None] * rng.uniform(-2, 2, (len(best), copies))
    return Boxes(centre, half, np.full(copies, np.inf), root.length.repeat(copies), np.tile(root.pair, copies))


def probes(rng, centre, half, inner=12):
    corners = np.array(list(itertools.product((-1, 1), repeat=len(half))))
    return centre + half * np.vstack([corners, rng.uniform(-1, 1, (inner, len(half)))])


@pytest.mark.parametrize("count", ["reference", "distinct"])
def test_a_box_bounds_its_corners_and_inner_points(family, quality, count, small_sets, plain_score):
    rng = np.random.default_rng(0)
    for seed, size in enumerate([1e-5, 0.05, 0.3, 1, 4, 100]):
        sets = small_sets(seed, family, weighted=seed % 2)
        space = space_of(*sets, family, quality, count)
        box = near_the_best(space, rng, size)
        residuals = Residuals(space, box)
        bound = residuals.upper_bounds()[0]
        if hasattr(quality, "envelope"):
            bound = min(bound, planes_above(residuals, quality.envelope).bounds((1,) * len(box.half)).item())
        scores = [
            plain_score(*sets, quality, matrix_at(space, at), count) for at in probes(rng, box.centre.T, box.half)
        ]
        assert max(scores) <= bound * (1 + 1e-12)
        assert (
            residuals.best_centre(True)[1]
            <= plain_score(*sets, quality, matrix_at(space, box.centre[:, 0]), count) + 1e-12
        )
        if size < 1e-4:
            assert bound <= max(scores) + 1e-3


def test_a_plane_lies_above_a_smooth_score_throughout_its_box(family, small_sets, plain_score):
    rng, quality = np.random.default_rng(6), Gaussian(1.0)
    for seed, size in enumerate([0.01, 0.1, 0.3, 1]):
        sets = small_sets(seed, family, weighted=seed % 2)
        space = space_of(*sets, family, quality)
        box = near_the_best(space, rng, size)
        planes, ways = planes_above(Residuals(space, box), quality.envelope), (2,) * len(box.half)
        for u in probes(rng, 0, np.ones(len(ways))):
            score = plain_score(*sets, quality, matrix_at(space, box.centre[:, 0] + u * box.half))
            plane = planes.height[0] - planes.slope[:, 0] @ u
            assert score - 1e-12 <= plane <= planes.bounds(ways)[np.ravel_multi_index(tuple(u > 0), ways), 0]


@pytest.mark.parametrize(
    "envelope", [Gaussian(1.0).envelope, lambda s: np.maximum(1 - s / 4, 0), lambda s: 1 / (1 + s)]
)
def test_a_line_lies_above_the_envelope(envelope):
    rng = np.random.default_rng(7)
    middle, swing = rng.uniform(0, 4, 2000) * (rng.random(2000) > 0.1), 10 ** rng.uniform(-9, 2, (2, 2000))
    least, greatest = np.maximum(middle - swing[0], 0), middle + swing[1]
    top, steepness = _line_above(envelope, least, middle, greatest)
    distance = np.linspace(least, greatest, 50)
    assert (envelope(distance**2) <= top - steepness * (distance - middle) + 1e-14).all()


@pytest.mark.parametrize("size", [0.1, 0.6, 5])
def test_children_bound_their_points_and_keep_their_pairs(family, quality, size, small_sets, plain_score):
    rng = np.random.default_rng(1)
    sets = small_sets(3, family, weighted=size == 0.6)
    space = space_of(*sets, family, quality)
    boxes = near_the_best(space, rng, size, copies=100)  # enough entries for points to be settled
    parts = Children(Residuals(space, boxes), boxes.bound, (2, 2, 2, 2, 1, 1)[: len(boxes.half)])
    children = parts.boxes(rng.choice(parts.above(0), 6))
    again = Residuals(space, children).upper_bounds()
    for k in range(len(children)):
        for at in probes(rng, children.centre[:, k], children.half, inner=2)[::3]:
            score = plain_score(*sets, quality, matrix_at(space, at))
            assert score <= min(children.bound[k], again[k]) * (1 + 1e-12)


def test_children_cover_their_parent(family, small_sets):
    rng = np.random.default_rng(2)
    space = space_of(*small_sets(0, family), family, Bounded(1e3))  # every part reaches some pair
    root = space.root()
    parts = Children(Residuals(space, root), root.bound, (2, 1, 2, 2, 1, 2)[: len(root.half)])
    children = parts.boxes(np.arange(len(parts.bound)))
    for at in probes(rng, root.centre.T, root.half, inner=50):
        assert (np.abs(children.centre.T - at) <= children.half + 1e-9).all(axis=1).any()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("opening", ["hough", "anchor pairs", "anchor pairs about the centroid"])
def test_an_opening_holds_every_match_in_a_box_that_bounds_it(opening, weighted, small_sets, plain_score, monkeypatch):
    monkeypatch.setattr(strategy, "LISTED", 50)
    monkeypatch.setattr(strategy, "turns_about_anchors", lambda _: opening == "anchor pairs")
    rng, family, quality = np.random.default_rng(3), RST(scale=(0.7, 1.4)), Bounded(1.5)
    for seed in range(6):
        sets = small_sets(seed, family, weighted)
        space = space_of(*sets, family, quality)
        if opening == "hough":
            cells = Cells(space.shape_centre[:, None], space.shape_half, np.array([99.0])).cut((40, 5))
            boxes = Grid(space, cells).boxes(np.arange(len(cells)), 0)
        else:
            votes = Votes(ShapeGrid(space), np.arange(len(space.source)), slice(0, None))
            boxes = Boxes.join(list(votes.boxes(votes.above(0))))
        near = near_the_best(space, rng, 0.5, copies=25).centre.T
        near[:, 2] = (near[:, 2] + np.pi) % (2 * np.pi) - np.pi
        for at in near[(near[:, 3] > 0.7) & (near[:, 3] < 1.4)]:
            score = plain_score(*sets, quality, matrix_at(space, at))
            offsets = boxes.centre.T - at
            if boxes.anchor is not None:  # such a box ranges over where its anchor lands
                offsets[:, :2] -= (at[3] * np.exp(1j * at[2]) * boxes.anchor).view(float).reshape(-1, 2)
            holding = boxes.select((np.abs(offsets) <= boxes.half).all(axis=1).nonzero()[0])
            if score:
                assert np.minimum(holding.bound, Residuals(space, holding).upper_bounds()).max() >= score * (1 - 1e-12)


def test_each_run_is_combined_into_its_last_element():
    rng = np.random.default_rng(5)
    lengths = rng.integers(1, 20, 50)
    values, expected = rng.random((2, lengths.sum())), np.zeros((2, lengths.sum()))
    expected[:, lengths.cumsum() - 1] = np.maximum.reduceat(values, starts_of(lengths), axis=1)
    assert (Runs(expected[0] == 0).maxima(values) == expected).all()
