"""Choose among the accelerations. Every tuning threshold is here, with its reason.

Nothing in this module can change a proved answer, only the time that it takes. The numbers were found by timing
problems like those of benchmarks/problems.py. Distances are in *reaches*, the distance at which the quality ends.
"""

import math
from typing import Literal

import numpy as np

from rast_ref.interfaces import Family
from rast_ref.points import Points, as_complex
from rast_ref.search.fast.space import Space
from rast_ref.search.incumbent import Incumbent

Method = Literal["branching", "anchor pairs", "hough", "branching, then hough"]

# The choice of a method.
VOTING_MEMORY = 64 * 2**20  # bytes that one step of voting may need, however few the pairs
VOTING_BYTES = 1000  # and bytes for each pair, while votes are turned into matchlists
WIDE = 32  # reaches: if no shape parameter moves a point this far, branching is quicker than voting
WIDE_IF_TINY = 8  # the same for so few pairs that all anchors vote in one step
MANY_PAIRS = 8000  # with more, one Hough transform beats several rounds of branching even if the shape is all but fixed
FEW_PAIRS = 2000  # with fewer, branching usually beats the Hough transform, so it is tried first
TRIAL_TESTS = 100_000_000  # the length of that trial
PAIRS_PER_CELL = 25  # anchor pairs cost pairs^2 votes and the Hough transform pairs x cells, at this rate of exchange
UNEVEN = 10  # the Hough transform is slow if a point is this many times further from the centroid than the median
STRONG = 0.03  # a score of this share of the pairs prunes even large boxes, so branching then beats the Hough transform
BRANCHING_COST = 12  # branching takes about as long as this many times pairs^2 / threshold votes of anchor pairs

# The branch-and-bound loop.
BATCH = 24_000  # entries a step: enough to hide NumPy's cost per call, few enough to stay in the cache
BUFFER = 1024  # elements: with its default buffer, NumPy copies the operands that it broadcasts along our rows
LONG_LIST = 100_000  # entries beyond which a step saves memory: it cuts one side only, and takes the cheapest bound
CUTS = 4  # halvings a step, for 16 children: with more, too many of them would have been spared by a step in between
SMALL_STEP = 40_000  # tests that take less time than a step's NumPy calls, so a few narrow boxes are cut further
MOST_CUTS = 8  # even then
NARROW = 1.01  # reaches: a box is narrow if its translations are this near to its centre, as those about an anchor are
NEARLY_WIDEST = 0.55  # a side is cut if it moves points at least this share as far as the widest side does
SAMPLE = 200  # entries that are enough to choose the sides to cut
OUTLYING = 10  # a point this many times further from the centroid than nine in ten has no say in that choice at first
PATIENCE = 5_000  # tiny boxes; see Incumbent.tiny_size
SINGLE_PRECISION = 20  # a box is bounded in float32 if its half side is this many times the rounding
SETTLING_ENTRIES = 2000  # a smaller batch does not repay the look for settled points
SETTLING_SIZE = 0.25  # reaches: in a box with a longer half side, few points match throughout
RECENTRING_GAIN = 1.5  # the centroid moves if that brings it this many times nearer to the points still in play
TESTS_TO_COME = 20  # for each entry that waits, roughly: a new start must be cheaper than going on

# Beam search.
BEAM_GAIN = 24  # times the entries at the start may be inherited in a step: a wide beam often spares a second pass
NARROWEST, WIDEST = 1_000, 14_000  # entries in all: fewer cost NumPy no less, and more are mostly wasted
FEWEST_IN_BEAM = 16  # boxes, however long their lists: with fewer, chance decides which survive
SHORT_LIST = 6  # entries: a box costs about this many, however short its list
BETWEEN_BEAMS = 1_000_000  # tests, beside twice the cost of the last beam search
BEFORE_REFITS = 2_000_000  # tests; a shorter search would not repay a least-squares fit
REFITS = 12  # rounds of pairing and fitting, at most

# Voting.
LISTED = 200_000  # entries gathered from votes before they are searched
ANCHOR_VOTES = 100_000  # in one step, to stay in the cache
ANCHOR_CELLS = 2**15  # at most, for each anchor pair
ORIENTED_CELLS = 256  # with directions there are far fewer votes by chance, so fewer cells tell a match from them
GROUP_SHARE = 3  # points: with directions, the few points of one group seldom give a cell more votes by chance
MOST_GROUPS = 10  # each costs a step
NEW_PEAK = 1.2  # a bound this many times the highest so far is probably a match, and earns a beam search
NEAR_PEAK = 0.5  # which starts from the cells that have this share of that bound
ANCHOR_BEAM = 1500  # and from this many entries at most
HOUGH_VOTES = 150_000  # in one step, to stay in the cache
HOUGH_CELLS = 2**14  # taken together before any is cut, which bounds the memory
BINS_PER_VOTE = 4  # a finer histogram costs more to sum than it saves
MOST_BINS = 2**21
FINEST_CELL = 1.5  # reaches: cells that move points less gain little from being cut again
SPARSE = 0.5  # a cell gets matchlists once its live bins hold fewer votes than this share of the pairs
BEAM_CELLS = 0.1  # the share of a level's cells that its beam search starts from

# The window bound, without matchlists.
WINDOW_PAIRS = 100_000  # with more, windows are quicker than listing the pairs, if the scene is much the larger set
WINDOW_IMBALANCE = 20  # which means this many times as large
WINDOW_POINTS = 1000  # in the reference, at most: each costs a look-up in every box
FINEST_STEP = 1.0  # reaches: the side of the boxes that go on to matchlists
BEAM_BOXES = 12  # of each batch of those, get a beam search at once
INNER_SHARE = 0.8  # of the reference points set the size of boxes; the outermost get wider windows
SHAPE_DISPLACEMENT = 0.4  # steps: how far half of a side of the shapes may move those points
WIDEST_MARGIN = 160  # steps; a level at which the reference overhangs more is too fine to be bounded whole
CELLS_PER_POINT = 32  # of the scene: a grid with more is so empty that folding it loosens the bound little
FEWEST_CELLS = 2**17  # a smaller grid is not worth folding
LOOKUPS_AT_ONCE = 30_000  # to stay in the cache
PROBES_AT_ONCE = 40_000  # points times shapes, likewise
WORDS_AT_ONCE = 100_000  # likewise
FIRST_BEAM, WIDEST_BEAM, BEAM_GROWTH = 256, 30_000, 4  # boxes split at each level in a round, and its growth
FEW_WINDOW_TESTS = 20_000_000  # the first level has at least this many, which take a millisecond
SLAB_TESTS = 3 * 10**9  # between two looks at the limits
SURVIVING_SHARE = 0.05  # if more of a level's boxes survive, bounding the next level whole is cheaper than splitting
SAMPLED_SHAPES, SAMPLED_BOXES = 8, 400  # enough to estimate that share
ASPIRATION = 0.82  # each pass aims at this share of the score that the last one aimed at
FEWEST_ASPIRED = 0.3  # of the full score: below this, a pass costs about as much as the whole search
EXPECTED_SHARE = 0.8  # of the full score: a guess at the best score, for a search that makes one pass
CROWDED = 0.08  # scene points for each square reach: with more, directions are worth twice the bits
BLOCK = 4  # boxes along each side of a block of neighbours
SCATTERED = 8  # with fewer boxes than this in a typical block, most have passed by chance
SIFTED_BATCHES = 30  # batches of matchlists whose boxes are split further together
FEW_BOXES = 200  # fewer are not worth another level's tables


def most_pairs_to_list(reference: Points, scene: Points, family: Family, reach: float, cap: float) -> float:
    """Give the number of pairs beyond which the window bound takes over, or infinity if it never does.

    It cannot see labels, and its lattice is vast if two shape parameters are wide. Then it waits for the memory cap.
    """
    if len(reference) > WINDOW_POINTS:
        return math.inf
    is_labelled = reference.labels is not None and scene.labels is not None
    if is_labelled or len(scene) < WINDOW_IMBALANCE * len(reference) or len(reference) * len(scene) <= WINDOW_PAIRS:
        return cap
    (low, high), z = np.array(list(family.ranges.values()), float)[2:].reshape(-1, 2).T, as_complex(reference.xy)
    moves = family.enclose((high + low)[:, None] / 2, (high - low) / 2, np.zeros(1, int), z - z.mean()).moves
    return cap if np.count_nonzero(np.abs(moves).mean(axis=1) > WIDE * reach) > 1 else min(cap, WINDOW_PAIRS)


def choose(space: Space, incumbent: Incumbent) -> Method:
    """Say how to open the search. Each method ends by branching on boxes with matchlists."""
    pairs, displacements = len(space.source), space.displacements
    has_room = incumbent.limits.memory >= max(VOTING_MEMORY, pairs * VOTING_BYTES)
    if not (space.is_linear and displacements and has_room):
        return "branching"
    is_oriented = space.problem.angle_tolerance is not None  # the Hough transform would ignore the directions
    has_anchors = getattr(space.family, "shapes_taking", None) and space.is_centred
    if has_anchors and pairs**2 <= ANCHOR_VOTES and max(displacements) > WIDE_IF_TINY * space.reach:
        return "anchor pairs"
    if max(displacements) <= WIDE * space.reach:
        is_shift = max(displacements) <= space.reach
        return "hough" if is_shift and pairs > MANY_PAIRS and not is_oriented else "branching"
    cells = math.prod(max(each / space.reach, 1) for each in displacements)
    if has_anchors and pairs < PAIRS_PER_CELL * cells:
        return "anchor pairs"
    distance = np.abs(space.source)
    if is_oriented or distance.max() > UNEVEN * np.median(distance):
        return "branching"
    return "branching, then hough" if pairs <= FEW_PAIRS else "hough"


def long_list(incumbent: Incumbent) -> int:
    """Give the number of entries beyond which a step must save memory. A small cap lowers it."""
    return int(min(incumbent.limits.memory / 5000, LONG_LIST))


def batch(incumbent: Incumbent) -> int:
    """Give the number of entries to aim for in one step."""
    return min(BATCH, long_list(incumbent) // 3)


def cuts(entries: int, is_narrow: bool, incumbent: Incumbent) -> int:
    """Give the number of halvings for a batch with so many entries."""
    if entries > (room := long_list(incumbent)):
        return 1
    children = min(SMALL_STEP, 8 * room) // entries if is_narrow and incumbent.problem.is_flat else 0
    return min(max(CUTS, children.bit_length() - 1), MOST_CUTS)


def beam(entries: int, incumbent: Incumbent) -> int:
    """Give the number of entries that the boxes of one step of a beam search may inherit, from that of its start."""
    return min(max(BEAM_GAIN * entries, NARROWEST), WIDEST, batch(incumbent))


def turns_about_anchors(space: Space) -> bool:
    """That spares the first steps. A smooth quality spends most in the last ones, where the centroid is better."""
    return space.problem.is_flat


def groups(space: Space, threshold: float) -> int:
    """Give the number of groups in which to screen anchor pairs."""
    return int(min(max(threshold / max(GROUP_SHARE * space.weights.mean(), 1e-300), 1), MOST_GROUPS))


def strong_score(space: Space) -> float:
    """Give the score at which branching becomes quicker than the Hough transform. For a mere shift it never does."""
    if max(space.displacements) <= space.reach:
        return math.inf
    return STRONG * float(space.weights.sum())
