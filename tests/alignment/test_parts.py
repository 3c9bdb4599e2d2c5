"""The pairing and the test against chance, each against an independent answer."""

import numpy as np
import pytest
from scipy import integrate

from rast_ref import RST, Points
from rast_ref.alignment.verification import significance
from rast_ref.alignment.verification.pairing import Pairing, one_to_one
from rast_ref.alignment.verification.warps import Warp
from rast_ref.fitting import Fitter


def test_one_to_one_is_the_greedy_choice(rng):
    (left, right), distance = rng.integers(0, 30, (2, 200)), rng.random(200)
    greedy = []
    for link in np.argsort(distance):
        if left[link] not in left[greedy] and right[link] not in right[greedy]:
            greedy.append(link)
    assert one_to_one(left, right, distance).tolist() == greedy


def test_the_bell_is_a_density():
    assert integrate.quad(lambda d: 2 * np.pi * d * significance.bell(d, 3.0), 0, np.inf)[0] == pytest.approx(1)


def test_a_trial_has_odds_of_about_one_by_chance(rng):
    points = Points(rng.random((2000, 2))), Points(rng.random((10000, 2)))
    pairing = Pairing(points=points, in_use=(np.ones(2000, bool), np.ones(10000, bool)))
    trials = pairing.trials(Warp.of(Fitter(RST()), np.array([0, 0, 0, 1.0])), np.inf)
    assert 0.6 < significance.odds(trials, 0.001).sum() / len(trials.source) < 1.1
