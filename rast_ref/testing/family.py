"""The promises of a family."""

import math
from collections.abc import Iterator

import numpy as np

from rast_ref.interfaces import Family, Region, matrix_of
from rast_ref.points import Complexes, Floats, Integers, Points, transform
from rast_ref.qualities import Bounded
from rast_ref.search import match
from rast_ref.testing import linear
from rast_ref.testing.counterexamples import require_sound
from rast_ref.testing.promises import BrokenPromise, Call, require, require_array
from rast_ref.testing.sampling import ROUNDING, Sampler, variants, warped


def calls(family: Family) -> Iterator[Call]:
    sampler = Sampler(family)
    for _ in range(2):
        centres, half = _boxes(sampler, 3)
        yield "warp_matrix", (centres[:, 0].copy(),)
        yield "enclose", (centres, half, np.arange(3).repeat(4), sampler.points(12))
        if linear.has_shapes_taking(family):
            z = sampler.points(12)
            yield "shapes_taking", (z, warped(family, centres[:, 0], z), sampler.extent / 100)


def ranges_are_ordered(family: Family) -> None:
    """The ranges are (low, high) for tx, ty and then the shape, whose ends are finite."""
    require(list(family.ranges)[:2] == ["tx", "ty"], f"the ranges start with {list(family.ranges)[:2]}")
    for name, ends in family.ranges.items():
        require(np.shape(ends) == (2,) and ends[0] <= ends[1], f"the range of {name} is {ends!r}")
        require(name in ("tx", "ty") or np.isfinite(ends).all(), f"the range of {name} is {ends!r}")
    require_array("the pivot", np.array(family.pivot, float), (2,))


def arrays_have_their_shapes(family: Family) -> None:
    """A matrix is 3x3. A region has the shape to which `box` and `z` broadcast, even an empty one."""
    sampler = Sampler(family)
    require_array("the matrix", family.warp_matrix(sampler.middle), (3, 3))
    for centres, half, box, z in _batches(sampler):
        size = np.broadcast_shapes(box.shape, z.shape)
        region, given = family.enclose(centres, half, box, z), f"for box {box.shape} and z {z.shape}, the"
        require(isinstance(region, Region), f"enclose gave a {type(region).__name__}, not a Region")
        require_array(f"{given} position", region.position, size, "c")
        require_array(f"{given} array of moves", region.moves, (len(half), *size), "c")
        require_array(f"{given} slack", region.slack, size)
        require((region.slack >= 0).all(), f"{given} slack is negative")


def position_is_exact(family: Family) -> None:
    """A region's position is where the matrix of the box's centre puts the point."""
    for variant in variants(family):
        for z, centre, _, region in _entries(Sampler(variant)):
            true = warped(variant, centre, z)
            if not np.abs(true - region.position) <= ROUNDING * (np.abs(z) + np.abs(true)):
                raise BrokenPromise(
                    f"the shape {centre.round(6).tolist()} puts the point {z.item():.6g} at {true.item():.12g}, "
                    f"but the position is {region.position.item():.12g}"
                )


def bound_is_sound(family: Family) -> None:
    """Every shape in a box puts a point inside the region that `enclose` gave."""
    require_sound(family)
    sampler = Sampler(family)
    for z, centre, half, region in _entries(sampler):  # require_sound passes only one box in each call
        u = sampler.random.choice([-1.0, 1.0], len(half))
        true = warped(family, centre + u * half, z)
        miss = np.abs(true - region.position - u @ region.moves).item()
        require(
            miss <= region.slack + 10 * ROUNDING * (np.abs(z) + np.abs(true)),
            f"in a call with several boxes, the shape {(centre + u * half).round(6).tolist()} puts the point "
            f"{z.item():.6g} at {miss:.7g} from position + sum(u * moves), but the slack is {region.slack.item():.7g}",
        )


def bound_tightens(family: Family) -> None:
    """A region shrinks to a point as its box does, so that the search can end."""
    sampler = Sampler(family)
    for _ in range(20):
        (centre, half), z = sampler.box(), sampler.points(8)
        whole = family.enclose(centre[:, None], half, np.zeros(8, np.intp), z)
        for share in (1e-2, 1e-4, 1e-6, 0):
            radius = family.enclose(centre[:, None], half * share, np.zeros(8, np.intp), z).radius()
            excess = radius - whole.radius() * 2 * math.sqrt(share) - 1e-9 * (np.abs(z) + np.abs(whole.position))
            at = excess.argmax()
            require(
                excess[at] <= 1e-100,
                f"the point {z[at]:.6g} has a radius of {whole.radius()[at]:.4g} in the box {centre.round(6).tolist()} "
                f"+- {half.round(6).tolist()}, and still {radius[at]:.4g} in a box {share:g} times that size",
            )


def search_keeps_a_planted_match(family: Family) -> None:
    """The search runs, and never bounds the score below what a planted transformation attains."""
    _search_planted(family, angle_tolerance=None)


def search_keeps_planted_directions(family: Family) -> None:
    """With `linear = True`, it also keeps a planted match of points with directions and tolerances."""
    linear.require_linear(family)
    _search_planted(family, angle_tolerance=0.05)


def _search_planted(family: Family, angle_tolerance: float | None) -> None:
    sampler = Sampler(family)
    size, labels = min(sampler.extent, 100.0) / 2, np.arange(8)
    for _ in range(3):
        shift = [np.clip(0.3 * size, *family.ranges[name]) for name in ("tx", "ty")]
        parameters = [*shift, *sampler.box()[0]]
        matrix, xy = matrix_of(family, parameters), family.pivot + sampler.random.uniform(-size, size, (8, 2))
        reference, scene = Points(xy, labels), Points(transform(matrix, xy), labels)
        if angle_tolerance is not None:
            angles = sampler.random.uniform(-np.pi, np.pi, 8)
            dx, dy = matrix[:2, :2] @ [np.cos(angles), np.sin(angles)]
            reference = Points(xy, labels, angles=angles, tolerances=sampler.random.uniform(0.5, 2, 8))
            scene = Points(scene.xy, labels, angles=np.arctan2(dy, dx) + 0.9 * angle_tolerance * (-1.0) ** labels)
        found = match(reference, scene, family, Bounded(size / 50), angle_tolerance=angle_tolerance, max_tests=500_000)
        require(
            found.upper_bound >= 8,
            f"the parameters {np.round(parameters, 6).tolist()} match 8 points, "
            f"but the search claims that none match over {found.upper_bound:g}",
        )


def _boxes(sampler: Sampler, count: int) -> tuple[Floats, Floats]:
    half = sampler.half * 10 ** sampler.random.uniform(-3, -1)
    return np.column_stack([sampler.inside(sampler.box()[0], half) for _ in range(count)]), half


def _batches(sampler: Sampler) -> Iterator[tuple[Floats, Floats, Integers, Complexes]]:
    """Give arguments for `enclose` in each layout that the search uses."""
    box, z = np.array([0, 0, 2, 2, 2, 3, 4]), sampler.points(7)
    for owners, points in (box, z), (np.arange(5)[:, None], z[None]), (np.arange(5), z[:1]), (box[:0], z[:0]):
        yield *_boxes(sampler, 5), owners, points


def _entries(sampler: Sampler) -> Iterator[tuple[Complexes, Floats, Floats, Region]]:
    """Give the point, centre, half sides and region of each entry of some batches."""
    for centres, half, box, z in _batches(sampler):
        position, moves, slack = sampler.family.enclose(centres, half, box, z)
        box, z = np.broadcast_arrays(box, z)
        for at in np.ndindex(box.shape):
            one = (*at, None)
            yield z[one], centres[:, box[at]], half, Region(position[one], moves[:, *one], slack[one])


CHECKS = (
    ranges_are_ordered,
    arrays_have_their_shapes,
    position_is_exact,
    bound_is_sound,
    bound_tightens,
    *linear.CHECKS,
    search_keeps_a_planted_match,
    search_keeps_planted_directions,
)
