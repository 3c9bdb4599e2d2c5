"""The bound without matchlists: it is sound, and the searches that use it agree with those that list their pairs."""

import tracemalloc

import numpy as np
import pytest

from rast_ref import RST, Bounded, Points, RastError, match, score
from rast_ref.interfaces import matrix_of
from rast_ref.points import as_complex, transform
from rast_ref.search import distinct_poses
from rast_ref.search.fast import strategy
from rast_ref.search.fast.lattice import Lattice, LatticeBoxes, Level
from rast_ref.search.fast.neighbours import Neighbours
from rast_ref.search.fast.unlisted import UnlistedProblem

NONE = np.empty(0, np.intp)


@pytest.fixture
def by_windows(monkeypatch):
    def search(*args, **options):
        with monkeypatch.context() as patch:
            patch.setattr(strategy, "most_pairs_to_list", lambda *_: 0)
            return match(*args, **options)

    return search


def barely_matching(rng, family, angle_tolerance, undirected, far):
    """Give a problem whose every point has one partner, at the very edge of both tolerances, and its parameters."""
    count, reach = 25, rng.choice([0.2, 1.5])
    reference = Points(
        rng.uniform(-30, 30, (count, 2)),
        weights=rng.uniform(0.1, 3, count) if rng.random() < 0.3 else None,
        angles=rng.choice([np.pi, -np.pi, 0, 7, *rng.uniform(-np.pi, np.pi, 8)], count),
        tolerances=rng.choice([0.5, 1, 1, 1, 9], count) if rng.random() < 0.3 else None,
    )
    low, high = np.clip(list(family.ranges.values()), -20, 20).T
    truth = np.where(rng.random(len(low)) < 0.3, rng.permuted([low, high], axis=0)[0], rng.uniform(low, high))
    matrix, way = matrix_of(family, truth), rng.choice([1, 1j, -1, -1j, np.exp(1j)], count)
    z = as_complex(transform(matrix, reference.xy))
    z += way * reach * (1 - 1e-9) * (1 if reference.tolerances is None else reference.tolerances)
    angles = np.angle(as_complex(reference.directions @ matrix[:2, :2].T))
    angles += rng.choice([-1, 1], count) * (angle_tolerance or 0) + np.pi * undirected * rng.integers(-2, 3, count)
    z, angles = np.append(z, z[0] + far), np.append(angles, 0)
    scene = Points(np.column_stack([z.real, z.imag]), angles=angles)
    return UnlistedProblem(
        reference, scene, NONE, NONE, family, Bounded(reach), "reference", angle_tolerance, undirected
    ), truth


def box_that_holds(level, parameters):
    space = level.space
    moved = as_complex(space.family.warp_matrix(parameters[2:])[:2, :2] @ (space.centroid.real, space.centroid.imag))
    shift = np.add(parameters[:2], (moved.real, moved.imag)) - space.origin
    x, y = ((shift - space.shift_low) // level.step).clip(0, (level.columns - 1, level.rows - 1)).astype(int)
    along = (parameters[2:] - space.shape_centre + space.shape_half) / (2 * level.shape_half + 1e-300)
    shape = np.ravel_multi_index(along.astype(int), level.ways, mode="clip", order="F")
    return LatticeBoxes(*(np.array([each]) for each in (shape, x, y, np.inf)))


@pytest.mark.parametrize(("angle_tolerance", "undirected"), [(None, False), (0.0, False), (0.3, False), (0.2, True)])
@pytest.mark.parametrize("far", [0, 3e7 + 2e6j], ids=["compact", "folded"])
def test_no_box_has_a_bound_below_a_score_in_it(family, angle_tolerance, undirected, far):
    rng = np.random.default_rng(1)
    for _ in range(4):
        problem, truth = barely_matching(rng, family, angle_tolerance, undirected, far)
        full = problem.full_score * (1 - 1e-12)
        assert problem.score(matrix_of(family, truth)) >= full
        lattice = Lattice(problem, problem.quality.reach * rng.uniform(0.3, 2), 2**24)
        level = Level(lattice, min(lattice.depth, 5))
        while True:
            box = box_that_holds(level, truth)
            assert level.bounds(level.probes(box.shape), np.array([0]), box.x, box.y) >= full
            if level.can_slide:
                assert level.all_translations(box.shape)[0, box.y, box.x] >= full
            if not level.number:
                break
            children, level = LatticeBoxes.join(list(level.children(box, full))), level.below
            assert np.concatenate(box_that_holds(level, truth)[:3]).tolist() in np.transpose(children[:3]).tolist()


def test_the_bound_prunes_and_directions_prune_more():
    rng = np.random.default_rng(2)
    reference, scene = (
        Points(rng.uniform(0, side, (n, 2)), angles=rng.uniform(0, 7, n)) for side, n in [(40, 50), (300, 900)]
    )
    means = []
    for angle_tolerance in (None, 0.2):
        problem = UnlistedProblem(reference, scene, NONE, NONE, RST(scale=1), Bounded(1), "reference", angle_tolerance)
        means.append(Level(Lattice(problem, 2, 2**26), 0).all_translations(np.arange(3)).mean())
    assert 0 < 3 * means[1] < means[0] < 0.4 * len(reference)


def test_neighbours_are_those_of_a_comparison_of_all_with_all():
    rng = np.random.default_rng(3)
    points, places = (as_complex(rng.integers(-20, 20, (*shape, 2))) for shape in [(300,), (7, 9)])
    radius = rng.choice([0, 1, 5, 100], (7, 9))
    batches = list(Neighbours(points, 2.5).within(places, radius, 1000, np.inf))
    wanted = np.argwhere(np.abs(places.reshape(-1, 1) - points) <= radius.reshape(-1, 1))
    assert len(batches) > 1
    assert sorted(np.hstack(batches).T.tolist()) == wanted.tolist()


@pytest.mark.parametrize("count", ["reference", "distinct"])
def test_the_optimum_is_that_of_the_listed_search(family, quality, count, small_sets, plain_score, by_windows):
    reference, scene = small_sets(5, family, weighted=count == "reference")
    listed, found = (each(reference, scene, family, quality, count=count) for each in (match, by_windows))
    assert found.status == listed.status == "optimal"
    assert found.score == pytest.approx(plain_score(reference, scene, quality, found.matrix, count))
    assert found.score <= listed.upper_bound * (1 + 1e-9)
    assert listed.score <= found.upper_bound * (1 + 1e-9)


def planted(clutter, copies=1, side=600):
    """Give 40 oriented points, a scene in which 36, 32, ... of them occur, and the matrices of those copies."""
    rng = np.random.default_rng(4)
    reference = Points(rng.uniform(-40, 40, (40, 2)), angles=rng.uniform(-3, 3, 40))
    xy, angles, matrices = [rng.uniform(0, side, (clutter, 2))], [rng.uniform(-4, 4, clutter)], []
    for k in range(copies):
        matrices.append(matrix_of(RST(), [100 + 150 * k, 200, turn := 3.1 + k, 1]))
        xy.append(transform(matrices[-1], reference.xy[4 + 4 * k :]) + rng.uniform(-0.3, 0.3, (36 - 4 * k, 2)))
        angles.append(reference.angles[4 + 4 * k :] + turn)
    return reference, Points(np.vstack(xy), angles=np.concatenate(angles)), matrices


def test_a_scene_with_too_many_pairs_to_list_is_searched_and_scored():
    reference, scene, [truth] = planted(40_000)
    options = {"family": RST(scale=1), "quality": Bounded(0.5), "angle_tolerance": 0.1}
    found = match(reference, scene, **options)
    assert (found.status, found.score) == ("optimal", 36)
    assert np.abs(found.matrix - truth).max() < 1
    assert score(reference, scene, truth, Bounded(0.5), angle_tolerance=0.1) == 36
    assert match(reference, scene, min_score=37, **options).status == "no_match"
    with pytest.raises(RastError, match="candidate pairs"):
        match(reference, scene, method="textbook", **options)


@pytest.mark.parametrize("max_tests", [0, 10**7, 10**8])
def test_a_stopped_search_keeps_a_valid_bound(max_tests):
    reference, scene, _ = planted(20_000)
    found = match(reference, scene, RST(scale=1), Bounded(0.5), max_tests=max_tests)
    assert found.status == "stopped"
    assert found.upper_bound >= 36
    assert found.score == score(reference, scene, found.matrix, Bounded(0.5)) > 0


@pytest.mark.parametrize(("far", "megabytes"), [(0, 24), (1e5, 64), (1e9, 64)])
def test_memory_stays_under_the_cap_whatever_the_extent(far, megabytes):
    reference, scene, _ = planted(3000)
    scene = Points(np.vstack([scene.xy, [far, -far]]), angles=np.append(scene.angles, 0))
    tracemalloc.start()
    found = match(
        reference, scene, RST(scale=1), Bounded(0.5), angle_tolerance=0.1, max_memory=megabytes * 2**20, max_tests=3e8
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.status, found.score) == ("optimal", 36)
    assert peak < megabytes * 2**20


def test_a_tolerance_that_takes_in_the_whole_scene_is_refused():
    reference, scene, _ = planted(40_000)
    with pytest.raises(RastError, match="smaller tolerance"):
        match(reference, scene, RST(scale=1), Bounded(2000))


def test_distinct_poses_are_the_planted_copies_from_the_best_down():
    reference, scene, truths = planted(3000, copies=3)
    arguments = (reference, scene, RST(scale=(0.9, 1.1)), 1.0)
    found = distinct_poses(*arguments, min_score=26, angle_tolerance=0.2, resolution=0.4)
    assert found.is_complete
    for pose, truth, most in zip(found.poses, truths, [36, 32, 28], strict=True):
        assert np.abs(transform(pose.matrix, reference.xy) - transform(truth, reference.xy)).max() < 2
        assert pose.score == score(reference, scene, pose.matrix, Bounded(1.0), angle_tolerance=0.2)
        assert pose.bound >= most
        assert pose.score >= 0.7 * most
    relative = distinct_poses(*arguments, min_score=10, share_of_best=1, angle_tolerance=0.2)
    assert 28 < relative.threshold <= 36
    assert 1 <= len(relative.poses) < 3
    for limit in ({"most": 2}, {"max_tests": 1}, {"stop": lambda: True}):
        assert not distinct_poses(*arguments, min_score=26, angle_tolerance=0.2, **limit).is_complete
    assert not distinct_poses(reference, scene, RST(tx=(0, 50), scale=1), 1.0, min_score=26, angle_tolerance=0.2).poses
