from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rast_ref.detection import detect, evaluate, train
from rast_ref.detection.paper.best_half import best_scores


def searcher(truth, calls):
    def search(index, min_score):
        calls.append(reached := truth[index] >= min_score)
        return SimpleNamespace(score=truth[index] * reached, status="optimal" if reached else "no_match")

    return search


@given(st.lists(st.integers(0, 20) | st.floats(0, 20), min_size=12, max_size=60), st.integers(1, 60), st.booleans())
def test_the_best_scores_are_exact(truth, keep, best_first):
    truth = sorted(truth, reverse=True) if best_first else truth
    scores = best_scores(searcher(truth, []), len(truth), keep)[:, 0]
    assert sorted(scores)[-keep:] == sorted(truth)[-keep:]


def test_most_of_the_lower_half_is_cut_and_few_are_searched_twice():
    truth, calls = np.random.default_rng(0).normal(20, 5, 400), []
    best_scores(searcher(truth, calls), 400, 200)
    assert calls.count(False) > 150 and len(calls) < 440


def test_the_cut_changes_no_real_score(small, picture, test_folders):
    objects = [picture(seed, (4 * seed, 2 * seed)) for seed in range(1, 13)]
    model = train(objects, picture(99), preset=small).model
    images = [folder / "0.png" for folder in test_folders]
    assert [each.score for each in evaluate(model, *images).images] == [each.score for each in detect(model, images)]
