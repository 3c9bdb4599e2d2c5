import numpy as np
from rast_ref_homography import Homography

from rast_ref import Affine, Bounded, Points, align, match
from rast_ref.plugin import matrix_of, transform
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
    found = match(reference, scene, Homography(), Bounded(1.0))
    assert (found.score, found.status) == (15, "optimal")
    assert match(reference, scene, Affine(), Bounded(1.0)).upper_bound < 15


def test_a_matrix_ends_in_1_about_any_pivot():
    family, shape = Homography(pivot=(400, -50)), (0.3, 1.2, 0.05, 0, 2e-4, -1e-4)
    matrix, xy = matrix_of(family, (5, 7, *shape)), np.array([(0.0, 0.0), (420, 30)])
    assert matrix[2, 2] == 1
    about_pivot = transform(family.warp_matrix(np.array(shape)), xy - family.pivot)
    assert np.allclose(transform(matrix, xy), about_pivot + family.pivot + (5, 7))


def test_align_recovers_the_perspective():
    random = np.random.default_rng(1)
    xy = random.uniform(-300, 300, (80, 2))
    scene = random.permutation(transform(TRUTH, xy) + random.normal(0, 0.2, xy.shape))
    found = align(xy, scene, family="homography", effort=0.1)
    assert np.abs(transform(found.matrix, xy) - transform(TRUTH, xy)).max() < 0.5
