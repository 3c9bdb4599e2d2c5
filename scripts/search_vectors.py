"""Search problems, each made to catch one bug. `score` is the optimum that the design should give."""

from math import pi

import numpy as np

from rast_ref.oracle import read_problem
from rast_ref.oracle.checker import linear_matrix

SHAPE = np.array([[10, 1], [-7, 6], [2, -11], [-4, -5], [6, 9]])  # without symmetry
STILL = {"tx": 0, "ty": 0, "angle": 0, "scale": 1}
AFFINE = {"tx": 0, "ty": 0, "angle": 0, "scale_x": 1, "scale_y": 1, "shear": 0}
SHIFT = {"tx": [-20, 20], "ty": [-20, 20]}
NEAR = {"tx": [-3, 4], "ty": [-4, 3]}
GAUSSIAN = {"quality": "gaussian", "sigma": 1, "gap": 0.05, "min_score": 0.5}


def vector(name, catches, reference, scene, ranges=None, score=None, float64_only=False, **fields):
    """`name` is the flag, with "/detail" where several vectors share one."""
    sets = {"reference": reference, "scene": scene}
    sets = {side: given if isinstance(given, dict) else points(given) for side, given in sets.items()}
    ranges = (AFFINE if fields.get("family") == "affine" else STILL) | (ranges or {})
    defaults = {} if "sigma" in fields else {"tolerance": 1}
    problem = read_problem({"version": 1, "id": name, "ranges": ranges, **sets, **defaults, **fields})
    flags = {"flag": name.partition("/")[0], "catches": catches, "float64_only": float64_only}
    return flags | {"problem": problem.document(), "score": score}


def points(xy, **columns):
    return {"xy": np.round(xy, 3).tolist(), **columns}


def moved(xy, **parameters):
    parameters = (AFFINE if parameters.keys() - STILL.keys() else STILL) | parameters
    return np.array(xy) @ linear_matrix(parameters).T + (parameters["tx"], parameters["ty"])


def box_vectors():
    """Each box matches only at a far corner, where a bound that lacks one term does not reach."""
    for term, box, corner, family in [
        ("translation", {"tx": [-8, 8], "ty": [-8, 8]}, {"tx": 8.5, "ty": 8.5}, "rst"),
        ("angle", {"angle": [0.2, 1], "scale": 4}, {"angle": 1, "scale": 4}, "rst"),
        ("scale", {"scale": [1, 2]}, {"scale": 2}, "rst"),
        ("angle-and-scale", {"angle": [-0.8, 0.8], "scale": [1, 3]}, {"angle": 0.8, "scale": 3}, "rst"),
        ("shear", {"shear": [-0.5, 0.5], "scale_y": 3}, {"shear": 0.5, "scale_y": 3}, "affine"),
        ("axis-scales", {"scale_x": [1, 2], "scale_y": [1, 3]}, {"scale_x": 2, "scale_y": 3}, "affine"),
    ]:
        catches = f"a bound that allows too little for the {term.replace('-', ' ')}"
        yield vector(f"box-bound/{term}", catches, SHAPE, moved(SHAPE, **corner), box, task="bound", family=family)
    catches, box = "a bound that takes the quality at the box's centre", {"tx": [-2, 2]}
    yield vector("box-bound/gaussian", catches, SHAPE, moved(SHAPE, tx=2), box, task="bound", **GAUSSIAN)
    catches, box = "a bound that does not shrink with the box", {"tx": [-0.1, 0.1], "angle": [-0.001, 0.001]}
    yield vector("loose-bound", catches, SHAPE, [SHAPE[0], *moved(SHAPE[1:], ty=2.5)], box, task="bound")


def search_vectors():
    for group in (
        _geometry,
        _distances,
        _ranges,
        _counting,
        _pairing,
        _gaussian,
        _affine,
        _endings,
        _directions,
        _tolerances,
    ):
        yield from group()


def _geometry():
    scene = moved(SHAPE, tx=13, ty=-6)
    yield vector("direction", "mapping the scene to the reference, or swapping x and y", SHAPE, scene, SHIFT, 5)
    scene, ranges = moved(SHAPE, angle=0.9), {"angle": [0.2, 1.1]}
    yield vector("rotation-sign", "angles that turn +y towards +x, or in degrees", SHAPE, scene, ranges, 5)
    scene, ranges = moved(SHAPE, tx=15, ty=7, angle=2, scale=1.7), SHIFT | {"angle": [-pi, pi], "scale": [0.9, 2]}
    yield vector("order", "a translation applied before the rotation or the scaling", SHAPE, scene, ranges, 5)
    scene = moved(10 * SHAPE, scale=1.93)
    yield vector("scale-term", "a bound without its scale term", 10 * SHAPE, scene, {"scale": [0.5, 2]}, 5)
    scene, ranges = moved(SHAPE, angle=0.93, scale=9), {"angle": [-1, 1], "scale": 9}
    yield vector("angle-term", "an angle term that is missing, or not multiplied by the scale", SHAPE, scene, ranges, 5)
    pivot, ranges = [100, -60], NEAR | {"angle": [0, 1], "scale": [1, 1.5]}
    scene = moved(SHAPE, tx=2, angle=0.7, scale=1.4) + pivot
    yield vector("pivot", "turning about the origin, not the pivot", SHAPE + pivot, scene, ranges, 5, pivot=pivot)
    catches, ranges = "dividing by a radius of 0", NEAR | {"angle": [-pi, pi], "scale": [0.5, 2]}
    yield vector("point-at-pivot", catches, [[0, 0]], [[3.3, -2.1]], ranges, 1)

    far, catches = [2**30 + 77, -(2**30) - 33], "single precision, or an absolute epsilon, on map coordinates"
    large = {"score": 5, "float64_only": True}
    yield vector("large-offset/shift", catches, SHAPE + far, moved(SHAPE, tx=13.3, ty=-6.1) + far, SHIFT, **large)
    scene, ranges = moved(SHAPE, tx=2, angle=0.7) + far, NEAR | {"angle": [0, 1]}
    yield vector("large-offset/pivot", catches, SHAPE + far, scene, ranges, pivot=far, **large)
    ranges = {"tx": None, "ty": None, "angle": [0, 1]}
    yield vector("large-offset/unlimited", "boxes that turn about a far origin", SHAPE + far, scene, ranges, **large)
    for name, sign in ("up", 1), ("down", -1):
        scene, catches = moved(SHAPE, tx=sign * 3e10, ty=-sign * 3e10), "a large number in place of an unlimited range"
        yield vector(f"large-offset/{name}", catches, SHAPE, scene, {"tx": None, "ty": None}, **large)


def _distances():
    reference, steps = np.array([[0, 0], [40, 0], [0, 40]]), np.array([[3, 4], [-5, 0], [4, -3]])
    yield vector("at-tolerance", "< for <=", reference, reference + steps, score=3, tolerance=5)
    scene = reference + np.array([[0, 0], [5, 0.125], [3, 4.125]])
    yield vector("beyond-tolerance", "a tolerance that is padded or rounded up", reference, scene, score=1, tolerance=5)
    scene = reference + np.array([[4, 4], [3.25, 3.25], [3.25, -3.25]])
    yield vector("euclidean", "a square or a diamond for the disc", reference, scene, score=2, tolerance=5)
    catches, scene = (
        "a squared distance compared with the tolerance",
        reference + np.array([[0.1, 0], [0.4, 0], [0, 0.4]]),
    )
    yield vector("squared-distance", catches, reference, scene, score=1, tolerance=0.25)
    catches, scene = "a tolerance that grows with the scale", 4 * reference + np.array([[0.5, 0], [2, 0], [0, 3]])
    yield vector("scene-units", catches, reference, scene, {"scale": 4}, 1)


def _ranges():
    for detail, angle, ends in [("full", 3.14, [-pi, pi]), ("above", 3.27, [3, 3.3]), ("below", -3.27, [-3.3, -3])]:
        catches, scene = "angles wrapped or clipped at pi", moved(10 * SHAPE, angle=angle)
        yield vector(f"seam/{detail}", catches, 10 * SHAPE, scene, {"angle": ends}, 5)
    for detail, angle in ("top", pi - 0.002), ("bottom", 0.002 - pi):
        catches, scene = "a whole turn that is cut short", moved(200 * SHAPE, angle=angle)
        yield vector(f"seam/{detail}", catches, 200 * SHAPE, scene, {"angle": [-pi, pi]}, 5)
    catches = "a search that never comes near the ends of a range"
    yield vector("range-edge/corner", catches, SHAPE, moved(SHAPE, tx=20.66, ty=-20.66), SHIFT, 5)
    ranges = {"angle": [0, 1], "scale": [1, 2]}
    yield vector("range-edge/shape", catches, SHAPE, moved(SHAPE, angle=1.02, scale=2.05), ranges, 5)
    catches, scene = "a search or a refit that leaves the ranges", [*moved(SHAPE, tx=21.2), *moved(SHAPE[:3], ty=9)]
    yield vector("outside-ranges", catches, SHAPE, scene, SHIFT, 3)
    catches, ranges = "splitting or moving a fixed parameter", {"tx": 3, "ty": [-9, 9], "angle": 0.5, "scale": [1, 2]}
    yield vector("fixed-parameters", catches, SHAPE, moved(SHAPE, tx=3, ty=7, angle=0.5, scale=1.2), ranges, 5)
    catches, ranges = "a translation range from the scene's extent alone", {"tx": None, "ty": None, "angle": [-pi, pi]}
    yield vector("unlimited", catches, SHAPE + 90, moved(SHAPE + 90, tx=500, angle=2), ranges, 5)


def _counting():
    huddle = [[0, 0], [0.5, 0], [0, 0.5]]
    yield vector("one-to-many", "counting pairs for points", [[0, 0]], moved(huddle, tx=5), SHIFT, 1)
    yield vector("many-to-one", "a score made one-to-one", huddle, [[5, 5]], SHIFT, 3)
    yield vector("repeated-points", "equal points merged", [[1, 2]] * 3, [[5, 5]] * 2, SHIFT, 3)
    catches, scene = "a reference that collapses on one point", [[2, 2], *moved(SHAPE[:3], scale=1.2)]
    yield vector("distinct", catches, SHAPE, scene, NEAR | {"scale": [0.05, 1.3]}, 3, count="distinct")
    scene = [*moved(SHAPE, tx=-12, ty=9), *moved(SHAPE, tx=12, ty=-9)]
    yield vector("tied-optima", "the mean of two optima, or no end while another box ties", SHAPE, scene, SHIFT, 5)
    # At the decoy every point is just too far for all to match, so its boxes keep the highest bound for long.
    ring = 20 * np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(6) * pi / 3 + 0.2])
    scene = [
        *moved(ring, scale=1.053, tx=-3, ty=2),
        *moved(ring[:4], tx=-3, ty=2),
        *moved(ring, scale=1.047, tx=17, ty=-16),
    ]
    yield vector("narrow-optimum", "a greedy search, or a grid, that settles on a broad decoy", ring, scene, SHIFT, 6)
    sets = [[4.159, -1.208], [3.22, 3.793], [-1.852, -0.849]], [[-1.096, 1.856], [-0.788, -7.807], [-6.948, -5.89]]
    ranges = {"tx": [-1.807618, -0.9076183], "ty": -2.102773, "angle": -2.035169, "scale": [0.9265377, 1.726538]}
    yield vector("queue-order", "a heap that can hide its best box", *sets, ranges, 3, tolerance=1.5, min_score=2)
    catches, scene = "a tiny box accepted or dropped, or ties split without end", [[4, 3], [16, 3]]
    touching = vector("touching-discs", catches, [[0, 0], [10, 0]], scene, SHIFT, float64_only=True)
    # One transformation alone scores 2. No search need find it, so the answer is given.
    only = STILL | {"tx": 5, "ty": 3}
    yield touching | {"answer": {"status": "optimal", "score": 2, "upper_bound": 2, "parameters": only}}
    scene = [*moved(SHAPE[:3], tx=-12), *moved(SHAPE[3:], tx=12)]
    yield vector("weights/heavy", "ignored weights", points(SHAPE, weights=[1, 1, 0, 4, 2]), scene, SHIFT, 6)
    reference = points(SHAPE, weights=[0.25, 0.25, 0.75, 0.5, 0.875])
    yield vector("weights/fractions", "scores or bounds held in integers", reference, scene, SHIFT, 1.375)
    # The first centre scores nearly the best.
    scene, catches = [SHAPE[0], SHAPE[1] + (13, -11)], "a box dropped although it promises slightly more"
    for bits in 12, 24:
        reference, best = points(SHAPE[:2], weights=[1, 1 + 2**-bits]), 1 + 2**-bits
        pairs = {"tx": [-14, 14], "ty": [-12, 12]}
        yield vector(f"weights/close-{bits}", catches, reference, scene, pairs, best, float64_only=bits > 12)
    scene = [*SHAPE[:4], *moved(SHAPE, tx=13, ty=-11)]
    yield vector("gap/bounded", "the gap applied to the bounded quality", SHAPE, scene, SHIFT, 5, gap=0.9)


def _pairing():
    xy = [*moved(SHAPE, tx=-12), *moved(SHAPE[:3], tx=12)]
    reference, scene = points(SHAPE, labels=[0, 1, 2, 3, 4]), points(xy, labels=[1, 2, 3, 4, 0, 0, 1, 2])
    yield vector("labels/equal", "ignored labels, or 0 taken for no label", reference, scene, SHIFT, 3)
    yield vector("labels/one-side", "labels used though the scene has none", reference, xy, SHIFT, 5)
    yield vector("labels/other-side", "labels used though the reference has none", SHAPE, scene, SHIFT, 5)
    wide = points(xy, labels=[*(2**32 + label for label in range(5)), 0, 1, 2])
    yield vector("labels/wide", "labels cut to 32 bits", reference, wide, SHIFT, 3)
    own = [-1, 0, -7, 2**8 + 1, 2**16 + 1, 2**24 + 1, 2**31, 2**32 + 1, 2**53 - 1, 1 - 2**53]
    alike = [0, -1, 7, 1, 2**16 + 2**15 + 1, 2**24, -(2**31), 2**33 + 1, 2**53 - 2, 2 - 2**53]
    line, catches = [[4 * x, 0] for x in range(10)], "labels that lose their sign or some bits, or match any other"
    yield vector("labels/extreme", catches, points(line, labels=own), points(line, labels=own), score=10)
    yield vector("labels/alike", catches, points(line, labels=own), points(line, labels=alike), score=0)
    bits = [[4 * x, 0] for x in range(53)]
    sets = points(bits, labels=[0] * 53), points(bits, labels=[2**bit for bit in range(53)])
    yield vector("labels/one-bit", catches, *sets, score=0)
    several = points(SHAPE, labels=[[9, 1], [2, 9], [3, 3], [8, 4], [7, 6]])
    yield vector("labels/several", "only the first label read, or a pair counted twice", several, scene, SHIFT, 4)
    listed = [[2, 7], [0, 5], [4, 4], [1, 6], [0, 0], [0, 5]]
    catches = "candidates taken to be sorted, or without repeats"
    yield vector("candidates/unsorted", catches, SHAPE, xy, SHIFT, 3, candidates=listed)
    catches = "labels used beside the candidates"
    yield vector("candidates/labelled", catches, reference, scene, SHIFT, 4, candidates=[[i, i] for i in range(4)])
    yield vector("candidates/none", "an empty list taken for all pairs", SHAPE, xy, SHIFT, 0, candidates=[])
    catches = "a crash, or a match, where there are no pairs"
    yield vector("empty/reference", catches, [], SHAPE, SHIFT, 0)
    yield vector("empty/scene", catches, SHAPE, [], SHIFT, 0)
    yield vector("empty/no-shared-label", catches, reference, points(SHAPE, labels=[7] * 5), SHIFT, 0)


def _gaussian():
    reference, gaussian = np.array([[0, 0], [40, 0], [0, 40]]), GAUSSIAN | {"sigma": 2}
    scene = reference + np.array([[1, 0], [0, 3], [6.5, 0]])
    yield vector("gaussian/formula", "a missing 2, square or cutoff", reference, scene, **gaussian)
    scene = reference + np.array([[0, 0], [3, 4], [5, 1]])
    yield vector("gaussian/at-cutoff", "< for <=, or a cutoff not in sigmas", reference, scene, **gaussian, cutoff=2.5)
    catches = "the sum over partners, or the first, for the best"
    yield vector("gaussian/best-partner", catches, [[0, 0]], [[2, 0], [0, 0.5], [-1, 1]], **gaussian)
    scene = [*moved(SHAPE, scale=1.16, tx=-9), *moved(SHAPE[:3], tx=9)]
    yield vector("gaussian/few-close", "a search for the most points within reach", SHAPE, scene, SHIFT, **GAUSSIAN)
    reference, scene = points(SHAPE, weights=[1, 2, 0.5, 3, 1]), moved(SHAPE, tx=2, ty=1, angle=0.4, scale=1.05)
    catches, ranges = "a stop before the gap is closed", NEAR | {"angle": [0, 0.5]}
    yield vector("gaussian/gap", catches, reference, scene, ranges, **GAUSSIAN)


def _affine():
    pose = {"angle": 0.6, "scale_x": 1.8, "scale_y": 0.7, "shear": 0.5}
    scene, affine = moved(SHAPE, tx=2, ty=-1, **pose), {"family": "affine"}
    yield vector(
        "affine/order", "the scales, shear and angle composed in another order", SHAPE, scene, NEAR | pose, 5, **affine
    )
    ranges = NEAR | {"angle": [0.3, 0.7], "scale_x": [1.5, 1.9], "scale_y": [0.6, 1], "shear": [0.1, 0.55]}
    yield vector("affine/all-free", "a bound that lacks one of six terms", SHAPE, scene, ranges, 5, **affine)
    ranges = pose | {"tx": 2, "ty": -1, "scale_x": [1, 2], "shear": [-0.6, 0.6]}
    yield vector(
        "affine/gaussian", "a quality that works with one family alone", SHAPE, scene, ranges, **affine, **GAUSSIAN
    )


def _endings():
    scene = [*moved(SHAPE[:4], tx=-12, ty=9), *moved(SHAPE[2:], tx=12, ty=-9)]
    yield vector("min-score/met", "> for >= at min_score", SHAPE, scene, SHIFT, 4, min_score=4)
    yield vector("min-score/missed", "a match reported below min_score", SHAPE, scene, SHIFT, 0, min_score=5)
    catches = "no answer where a score of 0 is enough"
    yield vector("min-score/zero", catches, SHAPE, moved(SHAPE, tx=90), SHIFT, 0, min_score=0)
    catches = "a limit that is cut to a few bits, or capped"
    yield vector("stopped/never", catches, SHAPE, scene, SHIFT | {"angle": [-1, 1]}, 4, max_boxes=2**31 - 2**24 + 1)
    for name in 2**40 + 1, 'id/"quoted", \\ {ünïcode} ' + "long" * 70:
        named = vector("id", "an id that is not repeated exactly", SHAPE, SHAPE, score=5)
        yield named | {"problem": named["problem"] | {"id": name}}
    for boxes in (1, 12):
        catches = "a stopped search that reports its bound as the score, or its score as the bound"
        ranges = SHIFT | {"angle": [-1, 1]}
        yield vector(f"stopped/{boxes}", catches, SHAPE, [*scene, SHAPE[0]], ranges, max_boxes=boxes)
    best = {"task": "best_matches", "min_score": 3}
    yield vector(
        "k-best/removal", "the same match twice, or reference points removed", SHAPE, scene, SHIFT, [4, 3], k=2, **best
    )
    yield vector("k-best/fewer", "a list padded to k", SHAPE, scene, SHIFT, [4, 3], k=5, **best)


def _directions():
    def oriented(xy, angles):
        return points(xy, angles=np.round(angles, 3).tolist())

    own, near = np.array([0.3, 2, -1, 3, -2.5]), {"angle_tolerance": 0.1}
    reference, xy = oriented(SHAPE, own), [*moved(SHAPE, tx=-12), *moved(SHAPE[:3], tx=12)]
    scene = oriented(xy, [*(own + 0.5), *own[:3]])
    yield vector("directions/decoy", "ignored directions", reference, scene, SHIFT, 3, **near)
    yield vector("directions/no-tolerance", "angles used without an angle_tolerance", reference, scene, SHIFT, 5)
    scene = oriented(xy, [*(own + pi), *own[:3]])
    yield vector("directions/opposite", "directions taken modulo pi", reference, scene, SHIFT, 3, **near)
    yield vector("directions/undirected", "ignored undirected", reference, scene, SHIFT, 5, undirected=True, **near)
    sets = oriented(SHAPE, [3.1, -3.1, 0.02, 60, -6.25]), oriented(SHAPE, [-3.1, 3.1, 6.28, -2.8, 12.6])
    yield vector("directions/seam", "differences of angles that are not wrapped", *sets, score=5, **near)
    sets = oriented(SHAPE, own), oriented(SHAPE, own + np.array([1.9, -1.9, 2.1, -2.1, pi]))
    yield vector("directions/wide", "a test that holds only below pi/2", *sets, score=2, angle_tolerance=2)
    yield vector("directions/all", "a tolerance beyond pi that wraps", *sets, score=5, angle_tolerance=4)
    sets = oriented([[0, 0]], [1]), oriented([[0, 0]], [-2.1])
    catches, ranges = "a box taken for tiny although it turns a direction", {"angle": [-pi, pi]}
    yield vector("directions/at-pivot", catches, *sets, ranges, 1, angle_tolerance=0.02)
    pose = {"angle": 0.6, "scale_x": 1.8, "scale_y": 0.7, "shear": 0.5}
    x, y = moved(np.c_[np.cos(own), np.sin(own)], **pose).T
    catches, scene = "directions only turned, or mapped as normals", oriented(moved(SHAPE, **pose), np.arctan2(y, x))
    yield vector("directions/affine", catches, reference, scene, pose | NEAR, 5, family="affine", **near)
    catches, sets = (
        "a partner chosen before its direction is tested",
        (oriented([[0, 0]], [0]), oriented([[0, 0], [0.5, 0]], [1, 0])),
    )
    yield vector("directions/nearest", catches, *sets, score=1, **near)


def _tolerances():
    reference = points([[0, 0], [40, 0], [0, 40], [40, 40]], tolerances=[0.25, 4, 1, 100])
    scene = reference["xy"] + np.array([[0.3, 0], [3.9, 0], [0, 0.9], [70, 70]])
    yield vector("tolerances/own", "ignored, capped or inverted factors", reference, scene, score=3)
    yield vector("tolerances/gaussian", "a factor that changes the reach alone", reference, scene, **GAUSSIAN)
    reference, ranges = points([[0, 0], [10, 0]], tolerances=[9, 8]), {"tx": None, "ty": None}
    catches = "a translation range, or a bound, that assumes the common reach"
    yield vector("tolerances/unlimited", catches, reference, [[50, 50]], ranges, 2)
