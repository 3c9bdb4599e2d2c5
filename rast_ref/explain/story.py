"""Turn a recording into the plain data that the page shows. Every number is the search's own.

The page's experiment.js builds the same data from its own search.
"""

import math
from typing import Any

import numpy as np

from rast_ref.explain.display import axes_of, shown_points, spread
from rast_ref.explain.recording import Moment, Recording, Round
from rast_ref.interfaces import matrix_of
from rast_ref.points import Floats, Integers, Points, transform
from rast_ref.search import Problem, score_and_pairs
from rast_ref.search.trace import Node

EARLY_BOXES = 8000  # drawn besides those that lead to the rounds shown
MOST_POINTS = 3000  # drawn of each set, besides those on the matchlists shown
MOST_PARTNERS = 300  # named on the matchlists of one box
MOST_HISTORY = 1000
LONGEST_LABEL = 60
LARGEST_LABEL = 999  # larger numbers are codes, such as those of a codebook, and mean nothing to a reader

Data = dict[str, Any]


def story(recording: Recording, rounds: list[Round]) -> Data:
    """Describe the problem, the result, and the given rounds of the search."""
    root, problem = recording.root, recording.problem
    shown = shown_points(recording)
    frames = [_frame(recording, each.number, moment) for each in rounds for moment in each.moments]
    nodes = {moment.event.node.number: moment.event.node for each in rounds for moment in each.moments}
    views = {number: _box_view(problem, node, shown) for number, node in nodes.items()}
    result = _result(recording, shown)
    listed = {
        j for view in (*views.values(), result["view"]) if view for partners in view["partners"] for j in partners
    }
    are_named = all(map(_has_readable_labels, (problem.reference, problem.scene)))
    return {
        "axes": [axis._asdict() for axis in axes_of(recording)],
        "ends": list(root.ranges.values()),
        "pivot": root.pivot,
        "reach": problem.quality.reach,
        "factors": None if problem.reference.tolerances is None else problem.factors[shown].tolist(),
        "hasDirections": problem.angle_tolerance is not None,
        "minScore": float(recording.options.get("min_score", 1)),
        "isCounting": problem.is_counting,
        "isDistinct": problem.count == "distinct",
        "partners": _kind_of_partners(recording),
        "reference": _points(problem.reference, set(shown.tolist()), are_named),
        "scene": _points(problem.scene, listed, are_named),
        "shown": shown.tolist(),
        "frames": frames,
        "views": views,
        "boxes": _boxes(recording, {*nodes, *(number for frame in frames for number in frame["head"])}),
        "history": [recording.history[at] for at in spread(np.arange(len(recording.history)), MOST_HISTORY)],
        "rounds": {"shown": len(rounds) - 1, "all": rounds[-1].number},
        "result": result,
    }


def _frame(recording: Recording, number: int, moment: Moment) -> Data:
    event = moment.event
    place = None if event.parameters is None or event.best <= 0 else recording.place_of(event.parameters)
    return {
        "kind": type(event).__name__,
        "round": number,
        "box": event.node.number,
        "boxes": moment.boxes,
        "best": event.best,
        "place": None if place is None else place.tolist(),
        "improved": moment.improved,
        "upperBound": moment.upper_bound,
        "waiting": moment.waiting,
        "head": moment.head,
    }


def _result(recording: Recording, shown: Integers) -> Data:
    found, problem, place, view = recording.match, recording.problem, recording.place, None
    if found.matrix is not None:
        moved = transform(found.matrix, problem.reference.xy[shown])
        view = _view(problem, shown, found.pairs, found.pairs, np.column_stack([moved, np.zeros(len(shown))]))
    return {
        "status": found.status,
        "score": found.score,
        "upperBound": found.upper_bound,
        "boxes": found.boxes,
        "place": None if place is None else place.tolist(),
        "view": view,
    }


def _box_view(problem: Problem, node: Node, shown: Integers) -> Data:
    matchlist, centre = node.matchlist, np.mean(list(node.ranges.values()), axis=1)
    matched = score_and_pairs(problem, matrix_of(problem.family, centre))[1]
    view = _view(problem, shown, matchlist, matched, np.column_stack(node.regions(shown)))
    return view | {"size": node.size, "centreScore": node.centre_score, "alive": len(np.unique(matchlist[:, 0]))}


def _view(problem: Problem, shown: Integers, listed: Integers, matched: Integers, discs: Floats) -> Data:
    """For each reference point shown: its partners among the pairs `listed`, its (x, y, radius), and if it matched."""
    i, j = listed.T
    starts, ends = i.searchsorted(shown), i.searchsorted(shown, "right")
    most = MOST_PARTNERS // len(shown)
    return {
        "lengths": (ends - starts).tolist(),
        "partners": [j[start : min(end, start + most)].tolist() for start, end in zip(starts, ends, strict=True)],
        "hits": np.isin(shown, matched[:, 0]).astype(int).tolist(),
        "regions": discs.round(2 - math.floor(math.log10(problem.quality.reach * problem.factors.min()))).tolist(),
    }


def _boxes(recording: Recording, wanted: set[int]) -> list[list[Any]]:
    """List the early boxes, and the wanted ones with their ancestors and siblings. The page works out their ranges."""
    boxes, kept = recording.boxes, set(range(1, min(len(recording.boxes), EARLY_BOXES + 1) + 1))
    for number in wanted:
        while number not in kept:
            kept |= {number, number ^ 1}  # halves are numbered 2k and 2k + 1
            number = boxes[number - 1].parent
    return [
        [box.number, box.parent, box.widest, box.bound, box.fate.__name__, box.taken]
        for box in (boxes[number - 1] for number in sorted(kept))
    ]


def _kind_of_partners(recording: Recording) -> str:
    problem = recording.problem
    if len(problem.i) == len(problem.reference) * len(problem.scene):
        return "all"
    return "labels" if recording.options.get("candidates") is None else "given"


def _points(points: Points, needed: set[int], are_named: bool) -> Data:
    rows = sorted(needed.union(spread(np.arange(len(points)), MOST_POINTS).tolist()))
    labels = {row: _label(points.labels[row]) for row in rows} if are_named and points.labels is not None else {}
    return {"count": len(points), "xy": dict(zip(rows, points.xy[rows].tolist(), strict=True)), "labels": labels}


def _has_readable_labels(points: Points) -> bool:
    labels = points.labels
    return labels is not None and (labels.dtype.kind not in "iuf" or bool((abs(labels) <= LARGEST_LABEL).all()))


def _label(labels: Any) -> str:
    text = "/".join(map(str, np.ravel(labels).tolist()))
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"
