import numpy as np
import pytest

from rast_ref import Affine, Bounded, Points, RastError, match
from rast_ref.families import Homography, matrix_of
from rast_ref.points import transform
from rast_ref.testing import parametrize_with_checks

TRUTH = np.array([[1.05, -0.2, 12], [0.28, 0.98, -7], [2e-4, -1.5e-4, 1]])


@parametrize_with_checks([Homography()])
def test_conforms(plugin, check):
    check(plugin)


def test_it_proves_a_match_that_no_affine_map_reaches():
    random = np.random.default_rng(0)
    xy = random.uniform(-300, 300, (20, 2))
    seen = np.vstack([transform(TRUTH, xy[:15]), random.uniform(-300, 300, (5, 2))])
    reference, scene = Points(xy, np.arange(20)), Points(seen, np.arange(20))
    found = match(reference, scene, Homography(scale=(0.5, 2), stretch=(-0.1, 0.1)), Bounded(1.0))
    assert (found.score, found.status) == (15, "optimal")
    assert match(reference, scene, Affine(), Bounded(1.0)).upper_bound < 15


def test_a_matrix_ends_in_1_about_any_pivot():
    family, shape = Homography(pivot=(400, -50)), (0.3, 1.2, 0.05, 0, 2e-4, -1e-4)
    matrix, xy = matrix_of(family, (5, 7, *shape)), np.array([(0.0, 0.0), (420, 30)])
    assert matrix[2, 2] == 1
    about_pivot = transform(family.warp_matrix(np.array(shape)), xy - family.pivot)
    assert np.allclose(transform(matrix, xy), about_pivot + family.pivot + (5, 7))


def test_points_near_the_horizon_are_refused_until_the_tilt_is_narrowed():
    points = Points([(0, 0), (4000, 0), (0, 3000), (4000, 3000)], np.arange(4))
    with pytest.raises(RastError, match="widest_tilt"):
        match(points, points, Homography(), Bounded(1.0))
    family = Homography(tilt=Homography.widest_tilt(points.xy, (0, 0)))
    assert match(points, points, family, Bounded(1.0), max_tests=20_000).upper_bound == 4


def test_a_stretch_that_could_mirror_is_refused():
    with pytest.raises(RastError, match="mirrored"):
        Homography(stretch=(-0.8, 0))
