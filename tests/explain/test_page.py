"""The page's data is the search's own, and stays small."""

import heapq
import html
import re

import numpy as np
import pytest

from rast_ref import RST, Bounded, Gaussian, Points, RastError, explain, match
from rast_ref.explain import walkthrough
from rast_ref.explain.example import REFERENCE, SCENE
from rast_ref.interfaces import matrix_of
from rast_ref.points import transform
from rast_ref.search.trace import Dropped, Queued, Started, Taken


def test_every_bound_of_the_demo_is_what_a_student_would_work_out(data_of):
    data = data_of(explain.page(explain.demo()))
    assert (data["result"]["score"], data["result"]["status"]) == (3, "optimal")
    assert data["rounds"]["shown"] == data["rounds"]["all"] and len(data["boxes"]) == len(data["views"]) < 50
    shifts, same = SCENE.xy - REFERENCE.xy[:, None], REFERENCE.labels[:, None] == SCENE.labels
    for box in explain.demo().boxes:
        view, bound, (low, high) = data["views"][str(box.number)], data["boxes"][box.number - 1][3], box.ends[:2].T
        assert np.allclose([low, high], np.round([low, high], 2))  # round numbers
        listed = same & (np.linalg.norm(shifts - shifts.clip(low, high), axis=2) <= 1.5 + 1e-9)
        hits = (same & (np.linalg.norm(shifts - (low + high) / 2, axis=2) <= 1.5)).any(axis=1)
        assert (bound, view["centreScore"], view["hits"]) == (listed.any(axis=1).sum(), hits.sum(), hits.tolist())
        assert view["partners"] == [row.nonzero()[0].tolist() for row in listed]


def test_a_thinned_page_has_the_numbers_of_the_whole_search(problem, recording, data_of):
    events = []
    found, data = match(*problem, trace=events.append), data_of(explain.page(recording))
    assert data["rounds"]["shown"] < data["rounds"]["all"] == sum(isinstance(event, Taken) for event in events)
    assert [data["result"][key] for key in ("score", "upperBound", "boxes")] == [8, found.upper_bound, found.boxes]
    frames = {(frame["kind"], frame["box"]): frame for frame in data["frames"]}
    queue, boxes = {}, 0
    for event in events:
        node = event.node
        boxes += isinstance(event, Started | Queued | Dropped)
        if isinstance(event, Started | Queued):
            queue[node.number] = node
        elif isinstance(event, Taken):
            del queue[node.number]
        if frame := frames.pop((type(event).__name__, node.number), None):
            assert (frame["best"], frame["boxes"], frame["waiting"]) == (event.best, boxes, len(queue))
            assert frame["head"] == [waiting.number for waiting in heapq.nsmallest(7, queue.values())]
            assert frame["upperBound"] >= max(8, node.bound)
            view = data["views"][str(node.number)]
            assert view["lengths"] == np.bincount(node.matchlist[:, 0], minlength=10).tolist()
    assert not frames and data["history"][-1][1:] == [8, 8]


@pytest.mark.parametrize("quality, least", [(Bounded(1.5), 3), (Bounded(1.5), 4), (Gaussian(0.5), 1)])
def test_the_upper_bound_falls_to_the_one_that_the_search_reports(quality, least):
    recording = explain.record(REFERENCE, SCENE, RST(angle=0, scale=1), quality, min_score=least)
    bounds = [upper for _, upper, _ in recording.history]
    assert bounds[0] == 4 and (np.diff(bounds) <= 0.01 * np.array(bounds[1:])).all()
    assert bounds[-1] == pytest.approx(recording.match.upper_bound, rel=1e-3)


def test_regions_hold_every_landing_place_and_every_listed_partner(problem, recording):
    rng, (reference, scene, *_) = np.random.default_rng(0), problem
    for each in recording.rounds[::10]:
        node = each.moments[-1].event.node
        (centres, radii), (i, j) = node.regions(np.arange(10)), node.matchlist.T

        def beyond(xy, rows, node=node, centres=centres, radii=radii):
            return (
                np.hypot(*np.maximum(abs(xy - centres[rows]) - (node.box.high - node.box.low)[:2] / 2, 0).T)
                - radii[rows]
            )

        for _ in range(20):
            matrix = matrix_of(RST(pivot=node.pivot), [rng.choice(ends) for ends in node.ranges.values()])
            assert (beyond(transform(matrix, reference), np.arange(10)) <= 1e-3).all()
        assert (beyond(scene[j], i) <= 1.001).all()
    assert np.allclose(matrix_of(RST(pivot=recording.root.pivot), recording.place), recording.match.matrix)


def test_a_page_too_large_is_thinned_further(recording, data_of, monkeypatch):
    whole = explain.page(recording)
    monkeypatch.setattr(walkthrough, "MOST_BYTES", len(whole) // 2)
    page = explain.page(recording)
    assert len(page) < 0.6 * len(whole) and data_of(page)["frames"][-1] == data_of(whole)["frames"][-1]


def test_a_notebook_gets_the_page_in_a_frame():
    recording = explain.demo()
    inner = re.fullmatch(
        '<iframe [^>]*sandbox="allow-scripts"[^>]* srcdoc="([^"<]*)"></iframe>', recording._repr_html_()
    )
    assert html.unescape(inner[1]) == explain.page(recording)


@pytest.mark.parametrize(
    "scene, family",
    [(Points([(1, 1)], ["z"]), RST()), (SCENE, RST(tx=1, ty=1, angle=0, scale=1))],
    ids=["apart", "fixed"],
)
def test_a_problem_that_needs_no_search_is_refused(scene, family):
    with pytest.raises(RastError, match="no search to show"):
        explain.record(REFERENCE, scene, family, Bounded(1))
