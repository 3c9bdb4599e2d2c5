"""The branch-and-bound loop, on batches of boxes.

The textbook takes the one box with the highest bound. This loop takes a batch of boxes of one size, and now and then
runs a beam search for a better incumbent. The order does not matter to the proof: the loop ends when every box has

    bound <= the incumbent's pruning threshold,

or has been set aside as tiny, or abandoned at a limit. Until then, a box is called *live* or *undecided*.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from rast_ref.search.fast import strategy
from rast_ref.search.fast.beam import beam_search
from rast_ref.search.fast.boxes import Boxes
from rast_ref.search.fast.frontier import Frontier
from rast_ref.search.fast.space import Space
from rast_ref.search.fast.step import branch
from rast_ref.search.incumbent import Incumbent


def search_from_root(space: Space, incumbent: Incumbent, most_tests: float) -> bool:
    """Search from one box that holds everything. Give up, and say False, if boxes are still large after `most_tests`.

    A match in one corner of the reference is far from the centroid, so turning moves it far and it needs many boxes.
    If the work gathers on such points, move the centroid among them, and start again with the same incumbent.
    """
    while root := space.root():
        for boxes, waiting in steps(space, beam_search(space, root, incumbent), incumbent):
            is_small = boxes.half[0] <= space.reach
            if incumbent.tests > most_tests and not is_small:
                return False
            # The count of tests only grows, so each new start needs more entries waiting than the last, and they end.
            if is_small and space.is_centred and strategy.TESTS_TO_COME * waiting > incumbent.tests:
                in_play = space.source[boxes.pair[:: len(boxes.pair) // strategy.SAMPLE + 1]]
                if np.abs(in_play).sum() > strategy.RECENTRING_GAIN * np.abs(in_play - in_play.mean()).sum():
                    space = Space(space.problem, space.centroid + complex(in_play.mean()))
                    break
        else:
            break
    return True


def steps(space: Space, batches: list[Boxes], incumbent: Incumbent) -> Iterator[tuple[Boxes, int]]:
    """Search until no box is left. Pause before each step, to give its batch and the number of entries that wait."""
    frontier = Frontier(strategy.batch(incumbent), room=incumbent.limits.memory / 24)
    frontier.add(*batches)
    next_beam = incumbent.tests + strategy.BETWEEN_BEAMS
    while boxes := frontier.take(incumbent.threshold):
        if incumbent.must_stop(frontier.nbytes):
            return incumbent.abandon(max(boxes.bound.max(), frontier.bound()))
        yield boxes, len(boxes.pair) + frontier.entries
        if (before := incumbent.tests) > next_beam:
            frontier.add(*beam_search(space, boxes, incumbent))
            next_beam = incumbent.tests + 2 * (incumbent.tests - before) + strategy.BETWEEN_BEAMS
        elif (children := branch(space, boxes, incumbent)) and len(live := children.above(incumbent.threshold)):
            frontier.add(children.boxes(live))


def descend(space: Space, batches: Iterable[Boxes], incumbent: Incumbent, first: Iterable[Boxes] = ()) -> None:
    """Search boxes that another method has made: all of `first`, and `batches` a few at a time, to save memory.

    If a limit stops the search, the caller must abandon the bounds of the batches that were not yet asked for.
    """
    remaining = iter(batches)
    gathered = [*first, *_gather(remaining)]
    while gathered:
        for _ in steps(space, gathered, incumbent):
            pass
        if incumbent.is_stopped or incumbent.threshold >= incumbent.problem.full_score:
            return
        gathered = _gather(remaining)


def _gather(batches: Iterator[Boxes]) -> list[Boxes]:
    gathered, entries = [], 0
    while entries <= strategy.LISTED and (boxes := next(batches, None)) is not None:
        gathered.append(boxes)
        entries += len(boxes.pair)
    return gathered
