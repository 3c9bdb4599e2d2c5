"""Search listed boxes to the end, thousands of entries at a time."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from rast_ref.search.bounds import Errors
from rast_ref.search.boxes import Boxes
from rast_ref.search.frontier import Frontier, ascending
from rast_ref.search.parts import Parts, ways_to_cut
from rast_ref.search.record import Record
from rast_ref.search.refit import refit
from rast_ref.search.space import Space
from rast_ref.search.step import Examined

BATCH = 24_000  # entries a step: enough to hide NumPy's cost per call, few enough to stay in the cache
BEAM = 7_000  # entries that the boxes in a step of a dive inherit
FEWEST = 16  # boxes in a step of a dive, however long their lists
BETWEEN_DIVES = 1_000_000  # tests, beside twice the cost of the last dive
BEFORE_REFITS = 2_000_000  # tests; a shorter search would not repay one
LISTED = 200_000  # entries that an opening gathers before they are searched
PATIENCE = 5_000  # tiny boxes; see Record.too_small


def dive(space: Space, boxes: Boxes, record: Record) -> list[Boxes]:
    """Follow the most promising boxes down, for a score to prune with. Give those passed over that still matter."""
    passed: list[Parts] = []
    beam, held, before = [boxes], 0, record.score
    while beam and held < record.limits.frontier_bytes / 4 and not record.must_stop():
        if (parts := refine(space, beam.pop(), record)) and len(live := parts.above(record.floor)):
            length = parts.parents.length
            if len(live) * len(parts.parents.pair) > BEAM * len(length):
                best = live.take(ascending(parts.bound.take(live))[: -BEAM // 6 : -1])
                narrow, widest = length.take(best % len(length)).cumsum().searchsorted([BEAM, 3 * BATCH]) + 1
                held += 8 * len(live) * len(parts.parents.pair) // len(length)
                live = best[: min(max(narrow, FEWEST), widest)]
                passed.append(parts)
            beam.append(parts.boxes(live))
            parts.bound[live] = 0
    if record.score > before and record.tests > BEFORE_REFITS:
        refit(record)
    return [parts.boxes(live) for parts in passed if len(live := parts.above(record.floor))] + beam


def descend_all(space: Space, batches: Iterable[Boxes], record: Record) -> None:
    """Decide boxes that come a few at a time. After a limit, the caller answers for those that it has not given."""
    gathered: list[Boxes] = []
    for boxes in batches:
        gathered.append(boxes)
        if sum(len(boxes.pair) for boxes in gathered) > LISTED:
            descend(space, gathered, record)
            gathered = []
            if record.is_stopped or record.floor >= space.problem.full_score:
                return
    descend(space, gathered, record)


def descend(space: Space, batches: list[Boxes], record: Record) -> None:
    """Decide every box."""
    for _ in steps(space, batches, record):
        pass


def steps(space: Space, batches: list[Boxes], record: Record) -> Iterator[tuple[Boxes, int]]:
    """Decide every box, diving now and then. Before each step, give its batch and the number of entries left."""
    frontier = Frontier(min(BATCH, int(record.limits.long_list / 3) + 1), room=record.limits.frontier_bytes / 4)
    next_dive = record.tests + BETWEEN_DIVES
    for batch in batches:
        frontier.add(batch)
    while boxes := frontier.take(record.floor):
        if record.must_stop(frontier.nbytes):
            return record.abandon(max(boxes.bound.max(), frontier.bound()))
        yield boxes, len(boxes.pair) + frontier.entries
        if record.tests > next_dive:
            before = record.tests
            for batch in dive(space, boxes, record):
                frontier.add(batch)
            next_dive = record.tests + 2 * (record.tests - before) + BETWEEN_DIVES
        elif (parts := refine(space, boxes, record)) and len(live := parts.above(record.floor)):
            frontier.add(parts.boxes(live))


def refine(space: Space, boxes: Boxes, record: Record) -> Parts | None:
    """Examine a batch, set aside its tiny boxes, and cut up the rest."""
    seen = Examined(space, boxes, record)
    may_be_tiny = 2 * max(seen.sway) <= record.coarsest(space, PATIENCE)
    is_long = len(boxes.pair) > record.limits.long_list
    if (may_be_tiny or space.problem.count == "distinct" or not space.problem.is_flat) and not is_long:
        seen.tighten()  # otherwise the bound from the parent is nearly as good
    errors, bound = seen.errors, seen.bound
    if may_be_tiny and (tiny := record.too_small(space, bound, seen.size, PATIENCE) & (bound > record.floor)).any():
        record.set_aside(space, boxes.centre[:, tiny], boxes.half, bound[tiny])
        bound = np.where(tiny, -np.inf, bound)
    live = (bound > record.floor).nonzero()[0]
    if not len(live):
        return None
    ways = ways_to_cut(seen.greatest_sway if may_be_tiny else seen.sway, most=1 if is_long else 4)
    if seen.planes:
        bound = np.minimum(bound, seen.planes.bounds(ways))
    if 2 * len(live) < len(boxes):
        errors, bound = Errors(space, boxes.select(live)), bound[..., live]
    record.count(len(errors.boxes) * math.prod(ways), len(errors.slack) * math.prod(ways))
    return Parts(errors, bound, ways)
