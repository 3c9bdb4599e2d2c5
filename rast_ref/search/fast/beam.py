"""Beam search, a primal heuristic: follow only the most promising boxes down, to find a good incumbent early.

The loop takes boxes by size and not by bound, so it prunes well only once it has a high score to prune with. The
children that the beam passes over are handed back, so it discards nothing.
"""

import numpy as np

from rast_ref.fitting import Fitter
from rast_ref.interfaces import matrix_of
from rast_ref.points import Integers, as_complex
from rast_ref.search.fast import strategy
from rast_ref.search.fast.boxes import Boxes, ascending
from rast_ref.search.fast.children import Children
from rast_ref.search.fast.space import Space
from rast_ref.search.fast.step import branch
from rast_ref.search.incumbent import Incumbent
from rast_ref.search.result import score_and_pairs


def beam_search(space: Space, boxes: Boxes, incumbent: Incumbent) -> list[Boxes]:
    """Raise the incumbent, and give the descendants of the boxes that are still undecided."""
    passed_over: list[Children] = []
    beam, held_bytes, before = [boxes], 0, incumbent.score
    width = strategy.beam(len(boxes.pair), incumbent)
    while beam and held_bytes < incumbent.limits.memory / 24 and not incumbent.must_stop():
        children = branch(space, beam.pop(), incumbent)
        if children and len(live := children.above(incumbent.threshold)):
            chosen = _most_promising(children, live, width, 3 * strategy.batch(incumbent))
            if len(chosen) < len(live):
                passed_over.append(children)
                held_bytes += len(live) * children.parents.nbytes // len(children.parents)
            beam.append(children.boxes(chosen))
            children.bound[chosen] = 0  # they are in the beam, so they must not be handed back as well
    if incumbent.score > before and incumbent.tests > strategy.BEFORE_REFITS:
        refit(incumbent)
    return [each.boxes(live) for each in passed_over if len(live := each.above(incumbent.threshold))] + beam


def _most_promising(children: Children, live: Integers, entries: int, most_entries: int) -> Integers:
    """Choose the children with the highest bounds, as many as inherit about so many entries."""
    length = children.parents.length
    if len(live) * len(children.parents.pair) <= entries * len(length):
        return live
    best = live.take(ascending(children.bound.take(live))[::-1][: entries // strategy.SHORT_LIST])
    enough, most = length.take(best % len(length)).cumsum().searchsorted([entries, most_entries]) + 1
    return best[: min(max(enough, strategy.FEWEST_IN_BEAM), most)]


def refit(incumbent: Incumbent) -> None:
    """Local optimisation, as in LO-RANSAC: fit the incumbent to its own pairs for as long as that raises its score.

    With many parameters, a beam often ends on a transformation that fits only part of the match.
    """
    problem, fitter, before = incumbent.problem, Fitter(incumbent.problem.family), -np.inf
    for _ in range(strategy.REFITS):
        if incumbent.parameters is None or incumbent.score <= max(before, 0):
            return
        before = incumbent.score
        i, j = score_and_pairs(problem, matrix_of(problem.family, incumbent.parameters))[1].T
        source, target = as_complex(problem.reference.xy)[i], as_complex(problem.scene.xy)[j]
        incumbent.offer(fitter.fit(source, target, start=incumbent.parameters, steps=1))
