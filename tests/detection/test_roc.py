import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.metrics import roc_auc_score, roc_curve

from rast_ref.detection import roc as roc_module
from rast_ref.detection.roc import Roc

tied_scores = st.lists(st.integers(0, 6), min_size=1, max_size=30)


@given(tied_scores, tied_scores)
def test_the_curve_agrees_with_scikit_learn(objects, background):
    truth, scores = [1] * len(objects) + [0] * len(background), objects + background
    false_rate, true_rate, _ = roc_curve(truth, scores, drop_intermediate=False)
    roc = Roc.of(objects, background)
    np.testing.assert_allclose(roc.false_rate, false_rate)
    np.testing.assert_allclose(roc.true_rate, true_rate)
    assert roc.area == pytest.approx(roc_auc_score(truth, scores))

    def along(rates, t):
        return np.interp(t, np.arange(len(rates)), rates)

    crossing = brentq(lambda t: along(false_rate, t) - (1 - along(true_rate, t)), 0, len(true_rate) - 1)
    assert roc.equal_error_rate == pytest.approx(along(false_rate, crossing), abs=1e-9)


@pytest.mark.parametrize(
    ("objects", "background", "rate"), [([5, 6], [1, 2], 0), ([1, 2], [5, 6], 1), ([3, 3, 3], [3], 0.5)]
)
def test_extreme_rates(objects, background, rate):
    assert Roc.of(objects, background).equal_error_rate == rate


@given(tied_scores, tied_scores)
def test_no_threshold_beats_the_balanced_one(objects, background):
    def worse_error(threshold):
        return max(np.mean(np.array(objects) <= threshold), np.mean(np.array(background) > threshold))

    best = min(map(worse_error, np.arange(-0.5, 7)))
    assert worse_error(Roc.of(objects, background).balanced_threshold) == pytest.approx(best)


def test_a_wide_gap_is_divided_by_the_spreads():
    assert Roc.of([120, 300], [10, 30]).balanced_threshold == pytest.approx(39)


def test_no_mistakes_still_leave_doubt():
    assert Roc.of(np.arange(20) + 20, np.arange(20)).interval() == (0, pytest.approx(0.0876, abs=1e-4))


def test_the_interval_covers_the_true_rate(monkeypatch):
    monkeypatch.setattr(roc_module, "RESAMPLES", 100)
    rng, truth = np.random.default_rng(0), norm.cdf(-1.5)
    intervals = np.array([Roc.of(rng.normal(6, 3, 60), rng.normal(0, 1, 120)).interval() for _ in range(100)])
    assert np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) >= 0.92
    assert np.ptp(intervals, axis=1).mean() < 0.12
