import numpy as np
from rast_ref_keystone import Keystone

from rast_ref import Affine, Bounded, Points, align, match
from rast_ref.plugin import matrix_of, transform
from rast_ref.testing import parametrize_with_checks

TRUTH = matrix_of(Keystone(), (12, -7, 0.25, 1.05, 3e-4))


@parametrize_with_checks([Keystone()])
def test_conforms(plugin, check):
    check(plugin)


def test_it_finds_a_match_that_no_affine_map_reaches():
    xy, labels = np.random.default_rng(0).uniform(-300, 300, (15, 2)), np.arange(15)
    reference, scene = Points(xy, labels), Points(transform(TRUTH, xy), labels)
    assert match(reference, scene, Keystone(), Bounded(1.0)).score == 15
    assert match(reference, scene, Affine(), Bounded(1.0)).upper_bound < 15


def test_align_recovers_the_taper():
    random = np.random.default_rng(1)
    xy = random.uniform(-300, 300, (80, 2))
    scene = random.permutation(transform(TRUTH, xy) + random.normal(0, 0.2, xy.shape))
    found = align(xy, scene, family=Keystone(), effort=0.1)
    assert np.abs(transform(found.matrix, xy) - transform(TRUTH, xy)).max() < 0.5
