import numpy as np
import pytest
from scipy.special import ndtr

from rast_ref.features.edges import Edges, edge_points, noise_level
from rast_ref.points import as_complex
from rast_ref.testing import parametrize_with_checks

CENTRE, RADIUS = 70.3 + 60.8j, 45
DISC = ndtr((RADIUS - np.abs(np.arange(150) + 1j * np.arange(120)[:, None] - CENTRE)) / 0.8)


@parametrize_with_checks([Edges(), Edges(polarity=False, max_points=500, megapixels=0.02)])
def test_conforms(plugin, check):
    check(plugin)


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.002, 0.5), (60_000, 100)])
def test_a_bright_disc_gives_its_circle_at_any_contrast(gain, offset):
    edges = edge_points(gain * DISC + offset)
    outwards = as_complex(edges.xy) - CENTRE
    assert len(outwards) > 5 * RADIUS
    assert np.abs(np.abs(outwards) - RADIUS).max() < 0.05
    assert np.abs(np.angle(np.exp(1j * (edges.angle - np.pi / 2)) / -outwards)).max() < 0.04


def test_noise_gives_no_edges_and_hides_none():
    noise = np.random.default_rng(0).normal(0, 0.1, DISC.shape)
    assert noise_level(DISC + noise) == pytest.approx(0.1, rel=0.05)
    assert len(edge_points(noise).xy) == 0
    error = np.abs(as_complex(edge_points(DISC + noise).xy) - CENTRE) - RADIUS
    assert len(error) > 5 * RADIUS
    assert error.std() < 0.25


def test_a_mask_keeps_only_its_own_edges():
    left = np.indices(DISC.shape)[1] < 70
    assert 60 < edge_points(DISC, mask=left).xy[:, 0].max() < 70


def test_without_polarity_an_inverted_image_gives_the_same_angles():
    plain, inverted = (Edges(polarity=False).extract(image).angle for image in (DISC, 1 - DISC))
    np.testing.assert_allclose(np.sort(plain), np.sort(inverted), atol=1e-3)


def test_few_points_of_a_shrunk_image_are_spread_over_the_outline():
    outwards = as_complex(Edges(max_points=40, megapixels=0.005).extract(DISC).xy) - CENTRE
    assert 20 < len(outwards) <= 40
    assert np.abs(np.abs(outwards) - RADIUS).max() < 0.2
    assert np.diff(np.sort(np.angle(outwards))).max() < 0.6
