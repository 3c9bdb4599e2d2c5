"""A trace reports the textbook loop faithfully, and changes nothing."""

import re

import numpy as np
import pytest

from rast_ref import RST, Affine, Bounded, Gaussian, match
from rast_ref.search import trace
from rast_ref.search.trace import Dropped, Queued, Split, Started, Taken

REFERENCE = np.array([(0, 0), (10, 1), (3, 8), (9, 9), (5, 3)], float)
SCENE = np.vstack([REFERENCE[:4] @ [[0.8, 0.6], [-0.6, 0.8]] + (20, 5), [(12, 2), (30, 18)]])
PROBLEMS = [
    (RST(scale=(0.9, 1.1)), Bounded(0.5)),
    (RST(tx=(15, 25), ty=(0, 10), angle=(0, 1), scale=1), Gaussian(0.4)),
    (Affine(angle=(0.6, 0.7), scale=(0.98, 1.02), shear=0, pivot=(3, 4)), Bounded(0.5)),
]


def traced(family, quality, reference=REFERENCE, scene=SCENE, **options):
    events = []
    return match(reference, scene, family, quality, trace=events.append, **options), events


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_trace_changes_nothing_and_meets_every_box_in_order(problem):
    found, events = traced(*problem)
    plain = match(REFERENCE, SCENE, *problem, method="textbook")
    assert (found.score, found.boxes, found.parameters) == (plain.score, plain.boxes, plain.parameters)
    assert found.status == "optimal" and events[-1].best == pytest.approx(found.score, rel=1e-3)
    numbers = [event.node.number for event in events if isinstance(event, Started | Queued | Dropped)]
    assert numbers == list(range(1, found.boxes + 1))
    story = "".join(type(event).__name__ for event in events)
    assert re.fullmatch("Started(Taken(SetAside|Split(Queued|Dropped){2}))*(TakenFinished)?", story)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_bounds_fall_and_halves_inherit(problem):
    _, events = traced(*problem)
    taken = [event.node.bound for event in events if isinstance(event, Taken)]
    assert taken == sorted(taken, reverse=True)
    for event, lower, upper in zip(events, events[1:], events[2:], strict=False):
        if isinstance(event, Split):
            name, (low, high) = list(event.node.ranges.items())[event.node.widest]
            middle = (low + high) / 2
            assert lower.node.ranges[name] + upper.node.ranges[name] == pytest.approx((low, middle, middle, high))
            for half in lower, upper:
                assert set(map(tuple, half.node.matchlist)) <= set(map(tuple, event.node.matchlist))
                assert isinstance(half, Queued) == (half.node.bound > half.floor)


def test_ranges_and_pivot_state_the_box_in_the_callers_coordinates():
    reference, scene = REFERENCE + 1e6, SCENE - 3e6
    _, events = traced(RST(scale=(0.9, 1.1)), Bounded(0.5), reference, scene)
    nodes = [event.node for event in events if isinstance(event, Queued) and event.node.size < 0.5][:4]
    alone = [match(reference, scene, RST(**node.ranges, pivot=node.pivot), Bounded(0.5)) for node in nodes]
    assert len(nodes) == 4
    for node, found in zip(nodes, alone, strict=True):
        assert node.centre_score <= found.score <= node.bound
        assert set(map(tuple, found.pairs)) <= set(map(tuple, node.matchlist))


def test_limits_and_ties_are_reported():
    found, events = traced(*PROBLEMS[0], max_boxes=9)
    assert isinstance(events[-1], trace.Stopped) and events[-1].node.bound == found.upper_bound
    found, events = traced(RST(angle=0, scale=1), Bounded(1), [(0, 0), (9, 0)], [(0, 0), (10.2, 1.61)], accuracy=0.1)
    assert found.status == "unresolved" and any(isinstance(event, trace.SetAside) for event in events)


def test_no_event_is_made_without_a_trace(monkeypatch):
    monkeypatch.setattr(trace.Event, "__init__", lambda *_: pytest.fail("an event was made"))
    assert match(REFERENCE, SCENE, *PROBLEMS[0], method="textbook").score == 4
