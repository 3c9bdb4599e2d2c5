"""Thresholds that keep their rate of false alarms on new images."""

import math

import numpy as np
import pytest

from rast_ref import RastError
from rast_ref.detection import Roc, evaluate, train
from rast_ref.detection.calibration import Chance
from rast_ref.detection.template.training import calibrate, choose_threshold


@pytest.mark.parametrize("images", [5, 25, 400])
def test_a_threshold_from_few_or_many_backgrounds_keeps_its_rate(images):
    random = np.random.default_rng(0)
    thresholds = np.array([Chance.fit([20], random.gumbel(5, 1, images)).threshold(0.05) for _ in range(300)])
    rates = 1 - np.exp(-np.exp(5 - thresholds))
    assert 0.02 < np.median(rates) < 0.06 and rates.mean() < 0.08


def test_equal_scores_still_give_a_distribution():
    assert 1 < Chance.fit([9, 9], [1]).threshold(0.05) < 9
    assert Chance.fit([0, 0], [0]).threshold(0.05) > 0


def test_a_finer_level_must_score_more():
    random, log_poses = np.random.default_rng(0), np.log([1, 4, 16])

    def images(bonus):
        return [{"scores": random.gumbel(bonus + 2 * log_poses, 2), "log_poses": log_poses} for _ in range(3000)]

    chance, roc = calibrate(images(20), images(0))
    assert (chance.location, chance.scale) == pytest.approx((2 * math.log(3), 2), rel=0.06)
    assert roc.errors(-math.log10(0.05)) == pytest.approx((0, 0.05), abs=0.01)


def test_the_default_threshold_rises_only_where_the_classes_lie_apart():
    thresholds = [choose_threshold(Roc.of([20] * count, [0] * 30), None) for count in (3, 8, 300)]
    assert thresholds == pytest.approx([1.301, 1.601, 3], abs=1e-3)
    assert choose_threshold(Roc.of([0.9, 1], [0.1, 0.2]), None) == pytest.approx(-math.log10(0.05))
    assert choose_threshold(Roc.of([8, 7, 3], [1, 2, 3]), 0.1) == 1


def test_the_wanted_rate_holds_on_new_backgrounds_of_any_size(small_pooled, picture, crops):
    trained = train(
        crops[0], [picture(seed)[:56, :56] for seed in range(300, 320)], preset=small_pooled, false_alarms=0.2
    )
    assert trained.misses == 1 / 8
    for side, low, high in [(56, 0.05, 0.35), (96, 0, 0.4)]:
        new = [picture(seed)[:side, :side] for seed in range(400, 440)]
        assert low <= evaluate(trained.model, crops[0][0], new).roc.errors(trained.model.threshold)[1] <= high


def test_the_papers_detector_takes_a_rate_too(small, train_folders):
    strict, lax = (train(*train_folders, preset=small, false_alarms=rate) for rate in (1e-9, 0.99))
    assert strict.misses == 6 / 7 and lax.roc.errors(lax.model.threshold) == (0, 1)


@pytest.mark.parametrize("rate", [0, 1, 5, math.nan, "5%"])
def test_a_rate_is_a_share(rate):
    with pytest.raises(RastError, match=r"false_alarms is .*0\.01 for 1%"):
        train([], [], false_alarms=rate)
