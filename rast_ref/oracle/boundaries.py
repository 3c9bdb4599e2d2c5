"""Problems whose optimum lies on a boundary: the end of a range, the reach, the angle tolerance or `min_score`.

A random problem rarely notices a port that is slightly wrong. These do. Each starts as an exact copy of the reference
under a planted transformation. Its scene points are then moved to just inside the reach, or just outside, by a margin
of a few times the rounding that the port is allowed. They use every digit of every number.
"""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rast_ref.oracle.checker import Scorer
from rast_ref.oracle.claims import FLOAT64, Precision
from rast_ref.oracle.problem import FAMILIES, QUALITY_FIELDS, SEARCH_TASKS, Problem
from rast_ref.points import Complexes, Points, as_complex

FEATURES = ("labels", "weights", "candidates", "distinct", "pivot", "angles", "undirected", "tolerances")
RADIUS = 20  # reaches: the size of the reference
THINNEST = 1e-4  # reaches: the least margin in a search, whose accuracy must be well below it
Pose = dict[str, float]


class Boundary(NamedTuple):
    flag: str
    catches: str
    problem: Problem
    planted: Pose


def boundary_problems(seed: int, supports: Collection[str], precision: Precision) -> Iterator[Boundary]:
    families, qualities, tasks = (
        [name for name in names if name in supports] for names in (FAMILIES, QUALITY_FIELDS, SEARCH_TASKS)
    )
    numbers = itertools.count()
    for family, quality, task in itertools.product(families, qualities, tasks):
        maker = Maker(np.random.default_rng([seed, next(numbers)]), family, quality, task, supports, precision)
        for made in maker.problems():
            name = f"{made.flag}/{family}-{quality}-{task}-{next(numbers)}"
            yield made._replace(problem=replace(made.problem, id=name))


class Maker:
    """Makes the boundary problems of one family, quality and task."""

    def __init__(
        self,
        rng: np.random.Generator,
        family: str,
        quality: str,
        task: str,
        supports: Collection[str],
        precision: Precision,
    ) -> None:
        self.rng, self.family, self.quality, self.task, self.precision = rng, family, quality, task, precision
        self.supports, self.names = supports, list(FAMILIES[family]().ranges)

    def problems(self) -> Iterator[Boundary]:
        """Give each kind of problem without any optional feature, and with some or all of them."""
        for share, inside in itertools.product((0, 0.5, 1), (True, False)):
            yield self.at_reach(share, inside)
            if self.task != "bound":
                yield self.at_min_score(share, inside)
        for name, end in itertools.product(self.names, (-1, 1)):
            yield self.at_corner(0.5 * (self.quality != "bounded" or self.task != "match"), {name: end})
        for _ in range({"match": 6, "bound": 10}.get(self.task, 0)):
            free = self.rng.permutation(self.names)[: self.rng.integers(2, 7 if self.task == "bound" else 4)]
            yield self.at_corner(0.5, {str(name): self._signs(1)[0] for name in free})
        if self.task == "match" and self.quality == "bounded":
            for name, end in itertools.product(self.names[2:], (-1, 1)):
                yield self.among_wide_ranges(name, end)

    def at_reach(self, share: float, inside: bool) -> Boundary:
        """With all parameters fixed, every pair just matches, or every pair but the first just fails."""
        pose, reach = self._pose(extreme=True), 10 ** self.rng.uniform(-6, 6)
        pose |= {name: reach * pose[name] for name in ("tx", "ty")}
        problem = self._copy(pose, share, 12, reach, most_cutoff=4.5)
        distance, angle = 3 * np.array(self.precision.allowance(problem, pose))
        fails = (np.arange(12) > 0) & (not inside)
        by_angle = (np.arange(12) % 2 == 1) & (problem.angle_tolerance is not None)
        margins = np.where(fails & ~by_angle, distance, -distance), np.where(fails & by_angle, angle, -angle)
        problem = _displaced(problem, np.exp(2j * np.pi * self.rng.random(12)), self._signs(12), *margins)
        problem = replace(problem, min_score=Scorer(problem).score(pose) / 2)
        return Boundary("precision", "a number that is rounded, padded or slightly off", problem, pose)

    def at_min_score(self, share: float, inside: bool) -> Boundary:
        """The best score just reaches `min_score`, or just fails to."""
        pose = self._pose()
        problem = self._copy(pose, share, 5)
        if self.quality == "bounded":
            problem = replace(problem, ranges=problem.ranges | {"tx": (pose["tx"] - 9, pose["tx"] + 2)})
        least = Scorer(problem).score(pose) * (1 + self.precision.scores * (-4 if inside else 4))
        return Boundary("min-score", "a min_score that is rounded or padded", replace(problem, min_score=least), pose)

    def at_corner(self, share: float, ends: dict[str, int]) -> Boundary:
        """All pairs match only very near one corner of the ranges: the low end (-1) or high end (1) of each free one.

        Each partner lies ahead of its point's path towards that corner. With one free parameter, a further pair
        matches just beyond the end.
        """
        pose = self._pose()
        problem = self._copy(pose, share, count := 5)
        start = pose | {name: pose[name] - end * self._width(name, pose[name], end) for name, end in ends.items()}
        behind = {name: value + 1e-5 * (start[name] - value) for name, value in pose.items()}
        scorer, turns = Scorer(problem), np.ones(count)
        path = as_complex(scorer.mapped(pose) - scorer.mapped(behind))
        if problem.angle_tolerance is not None:
            turns = np.copysign(1, np.sin(scorer.mapped_angles(pose) - scorer.mapped_angles(behind)))
        margin = max(THINNEST * problem.reach, 16 * self.precision.allowance(problem, pose).distance)
        margins = np.append(np.full(count - 1, -margin), margin if len(ends) == 1 else -margin)
        problem = _displaced(problem, path / np.abs(path), turns, margins, -margin / problem.reach)
        problem = self._searching(replace(problem, accuracy=margin / 25), pose, start)
        where = " and ".join(f"the {'high' if end > 0 else 'low'} end of {name}" for name, end in ends.items())
        return Boundary("range-end", f"a search or a bound that stops short of {where}, or goes beyond", problem, pose)

    def among_wide_ranges(self, name: str, end: int) -> Boundary:
        """A large reference matches only near one end of a range, while the translation and the angle are free too."""
        pose = self._pose()
        problem = self._copy(pose, 0.5, 4, radius=20 * RADIUS)
        start = pose | {name: pose[name] - end * self._width(name, pose[name], end)}
        problem = self._searching(problem, pose, start)
        shift = np.inf if "unlimited" in self.supports and end > 0 else 20 * RADIUS
        wide = {free: (pose[free] - shift, pose[free] + 0.7 * shift) for free in ("tx", "ty")}
        wide |= {"angle": (pose["angle"] - 0.3, pose["angle"] + 0.2), name: problem.ranges[name]}
        catches = f"a search that stops short of the {'high' if end > 0 else 'low'} end of {name}"
        return Boundary("range-end", catches, replace(problem, ranges=problem.ranges | wide), pose)

    def _pose(self, extreme: bool = False) -> Pose:
        """Draw parameters, with the translation in reaches. Single precision gets no far angles or scales."""
        angle = 90 if self.precision == FLOAT64 and self.rng.random() < 0.3 else np.pi
        spreads = {"tx": RADIUS, "ty": RADIUS, "angle": angle, "shear": 3 if extreme else 0.5}
        size = (100 if self.precision == FLOAT64 else 5) ** self.rng.uniform(-1, 1) if extreme else 1
        return {
            name: self.rng.uniform(-1, 1) * spreads[name] if name in spreads else size * self.rng.uniform(0.6, 1.8)
            for name in self.names
        }

    def _width(self, name: str, value: float, end: int) -> float:
        """Draw the width of a range that ends at `value`. A scale stays above 0."""
        widest = {"tx": 5 * RADIUS, "ty": 5 * RADIUS, "angle": 5.5, "shear": 1}.get(name, 0.7 * value if end > 0 else 2)
        return float(widest * 10 ** self.rng.uniform(-2 if self.task == "bound" else -0.7, 0))

    def _copy(
        self, pose: Pose, share: float, count: int, reach: float = 1.0, radius: float = RADIUS, most_cutoff: float = 1.2
    ) -> Problem:
        """Give a problem whose scene is the reference under the only pose. It has that share of the features."""
        rng, index = self.rng, np.arange(count)
        uses = {name for name in FEATURES if rng.random() < share and name in self.supports}
        pivot = reach * RADIUS * rng.uniform(-1, 1, 2) if "pivot" in uses else np.zeros(2)
        bearing = np.pi / 2 * (index + rng.uniform(0.2, 0.8, count))  # off the axes, so that every parameter moves it
        xy = pivot + reach * radius * rng.uniform(0.5, 1, (count, 1)) * np.c_[np.cos(bearing), np.sin(bearing)]
        labels = index if "labels" in uses else None
        weights = rng.uniform(1, 2, count) * 10 ** rng.uniform(-3, 6) if "weights" in uses else None
        angles = rng.uniform(-7, 7, count) if "angles" in uses else None
        factors = 2 ** rng.uniform(-2, 1.5, count) if "tolerances" in uses else None
        cutoff = rng.uniform(0.7, most_cutoff)  # a search needs a small one, so that pairs at the reach score well
        sigma = reach * rng.uniform(0.9, 1.1) / cutoff
        problem = Problem(
            task=self.task,
            k=1 if self.task == "best_matches" else None,
            family=self.family,
            ranges={name: (value, value) for name, value in pose.items()},
            pivot=(float(pivot[0]), float(pivot[1])),
            reach=sigma * cutoff,
            sigma=sigma if self.quality == "gaussian" else None,
            cutoff=cutoff,
            angle_tolerance=None if angles is None else rng.uniform(0.02, 1.2),
            undirected={"angles", "undirected"} <= uses,
            count="distinct" if "distinct" in uses else "reference",
            accuracy=reach / 2000,
            gap=0.1,
            reference=Points(xy, labels, weights, angles, factors),
            scene=Points(xy, labels),
            candidates=np.c_[index, index] if "candidates" in uses else None,
        )
        scorer = Scorer(problem)
        periods = np.pi * rng.integers(-2, 3, count) * (1 if problem.undirected else 2)
        mapped_angles = None if angles is None else scorer.mapped_angles(pose) + periods
        return problem.with_columns("scene", xy=scorer.mapped(pose), angles=mapped_angles)

    def _searching(self, problem: Problem, pose: Pose, start: Pose) -> Problem:
        """Open the ranges from `start` to the planted pose. A high `min_score` keeps a plain search short."""
        ranges = {name: (min(start[name], value), max(start[name], value)) for name, value in pose.items()}
        return replace(problem, ranges=ranges, min_score=0.95 * Scorer(problem).score(pose))

    def _signs(self, count: int) -> list[int]:
        return [int(sign) for sign in self.rng.choice([-1, 1], count)]


def _displaced(
    problem: Problem, ways: Complexes, turns: ArrayLike, distance_margin: ArrayLike, angle_margin: ArrayLike
) -> Problem:
    """Move each scene point by its reach plus a margin, along a unit vector. Turn its direction likewise, by a sign."""
    factors, angles = problem.reference.tolerances, problem.scene.angles
    step = ways * np.add(problem.reach * (1 if factors is None else factors), distance_margin)
    if problem.angle_tolerance is not None:
        angles = angles + np.multiply(turns, np.add(problem.angle_tolerance, angle_margin))
    return problem.with_columns("scene", xy=problem.scene.xy + np.c_[step.real, step.imag], angles=angles)
