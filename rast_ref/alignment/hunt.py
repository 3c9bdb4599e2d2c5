"""Collect and weigh poses for one task: quick guesses first, then the search, which finds more or proves them best."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from rast_ref.alignment import constellations, descriptors, lattice, searches, votes
from rast_ref.alignment.cloud import Cloud
from rast_ref.alignment.defaults import Limits, band_around, scale_bands
from rast_ref.alignment.judge import Judge, Pose
from rast_ref.alignment.options import Options
from rast_ref.alignment.pairing import CandidatePairer
from rast_ref.alignment.searches import Clock, Problem, Search
from rast_ref.alignment.task import MOST_PAIRS, Task
from rast_ref.interfaces import Family
from rast_ref.points import Integers, Points
from rast_ref.search import Match
from rast_ref.search.problem import Count

SEARCH_TESTS = 100_000_000  # the work allowed for the whole ladder, or for a preset's one search
PROOF_TESTS = 60_000_000  # and for the certificate of a pose
PROVABLE_PAIRS = 25_000  # with more, the certificate covers only the pairs that guesses proposed
LADDER = (0.1, 0.25, 0.5)  # tolerances, as fractions of the spacing; features are too precise to need the last
COARSE = 30  # with fewer labels than this, they say too little to guess by
POLISHED = 6  # guesses from each list
STRETCHES = ((1.25, 4), (1.6, 8))  # (ratio of the axes, directions) tried for a family that can stretch


class Hunt:
    def __init__(self, task: Task, options: Options, stop: Clock) -> None:
        self.task, self.options, self.stop = task, options, stop
        self.judge = Judge(task.pairer, options.family_for(task.pairer, task.margin), options.stated_tolerance)
        self.is_unlabelled = not isinstance(task.pairer, CandidatePairer)
        self.poses: list[Pose] = []
        self.proposed: list[Integers] = []  # the pairs of all guesses
        self.searches: list[Search] = []

    @property
    def best(self) -> Pose | None:
        """The pose with the most evidence; of equals, as on an exact grid, the one that turns least."""
        most = max((pose.evidence for pose in self.poses), default=0)
        equals = [pose for pose in self.poses if pose.evidence >= most - 0.01 - 1e-4 * abs(most)]
        return max(equals, key=lambda pose: pose.matrix[0, 0] + pose.matrix[1, 1], default=None)

    @property
    def has_found(self) -> bool:
        return any(pose.is_significant for pose in self.poses)

    @property
    def tolerances(self) -> list[float]:
        if self.judge.tolerance:
            return [self.judge.tolerance]
        return [share * self.judge.spacing for share in LADDER[: 2 if self.task.features else None]]

    def guess_rounds(self) -> Iterator[None]:
        """Weigh ever costlier guesses, pausing after each round."""
        pairer, effort = self.task.pairer, self.options.effort
        limits = Limits.of(self.judge.family, pairer)
        if self.task.features:
            self.consider(descriptors.guesses(*self.task.features, pairer.candidates(), limits))
            yield
        if not self.is_unlabelled:
            listed = pairer.candidates()
            for guesses in votes.guesses(listed, *self.judge.ends(listed), limits, effort, self.stop):
                self.consider(guesses)
                yield
            if pairer.rarity > COARSE or self.task.features:
                return
        self.consider(constellations.outline_guesses(pairer.reference, pairer.scene))
        for reference, scene, depth, share in self._views():
            for guesses in constellations.guesses(reference, scene, limits, depth, share * effort, self.stop):
                self.consider(guesses)
            yield

    def consider(self, guesses: Iterable[Integers]) -> None:
        """Polish the first few guesses that no pose so far accounts for."""
        polished = 0
        for pairs in guesses:
            self.proposed.append(pairs)
            is_due = polished < POLISHED and not (self.poses and self.stop())
            if is_due and not any(self.judge.agrees(pose, pairs) for pose in self.poses):
                self.poses.append(self.judge.polish(pairs))
                polished += 1

    def climb_ladder(self) -> None:
        """Search each band of scales at each tolerance for the least score that could be significant."""
        tests = int(SEARCH_TESTS * self.options.effort)
        is_listable = self.task.pairer.size <= MOST_PAIRS
        candidates = self.task.pairer.candidates() if is_listable else np.empty((0, 2), int)
        for tolerance, band in itertools.product(self.tolerances, scale_bands(self.judge.family)):
            problem = self.problem(band, tolerance, candidates, self.task.covers)
            typical = float(problem.quality(np.array([tolerance / 2]))[0])
            least = typical * searches.least_significant_count(self.judge, band, tolerance)
            problem = dataclasses.replace(problem, min_score=least)
            if not is_listable:
                self.searches.append(self._not_begun(problem))
                return
            found = self.run(Search(problem, problem.solve(max(tests, 0), self.stop)))
            tests -= found.tests
            if self.has_found or found.status == "stopped":
                return

    def solve_as_stated(self) -> Search:
        """Make the one search that a preset states."""
        problem = self.problem(self.judge.family, self.tolerances[0], self.task.pairer.candidates(), self.task.covers)
        self.run(Search(problem, problem.solve(int(SEARCH_TESTS * self.options.effort) + 1, self.stop)))
        return self.searches[-1]

    def certify(self, pose: Pose, radius: float, pairs: Integers) -> Search:
        """Search at like scales for anything that scores more than a pose, over all pairs if they are few enough."""
        candidates, covers = self.task.pairer.candidates, self.task.covers
        if self.is_unlabelled and self.task.pairer.size > PROVABLE_PAIRS:
            others = [other.pairs for other in self.poses]
            listed, covers = np.vstack([pairs, *others, *self.proposed]), "the pairs that neighbourhoods proposed"
        else:
            listed = np.vstack([pairs, candidates()])
        problem = self.problem(
            band_around(self.judge.family, pose.parameters), radius, np.unique(listed, axis=0), covers
        )
        search = searches.challenge(problem, pose, int(PROOF_TESTS * self.options.effort) + 1, self.stop)
        self.run(search)
        return search

    def run(self, search: Search) -> Match:
        """Keep a search, and weigh what it found."""
        self.searches.append(search)
        pairs = search.match.pairs
        if len(pairs) and not any(pose.is_significant and self.judge.agrees(pose, pairs) for pose in self.poses):
            self.poses.append(self.judge.polish(pairs))
        return search.match

    def best_with_copy(self) -> tuple[Pose, Pose | None]:
        """Give the best pose and, if the pattern repeats, its best shifted copy. Step to copies that are better."""
        pose, copy = self.best, None
        assert pose is not None
        for _ in range(8 if self.is_unlabelled else 0):
            shifted = lattice.shifted_copy(self.judge, pose)
            if shifted is None:
                break
            self.poses.append(shifted)
            if self.best is not shifted:
                return pose, shifted
            pose, copy = shifted, pose
        return pose, copy

    def problem(self, family: Family, tolerance: float, candidates: Integers | None, covers: str) -> Problem:
        quality = self.options.quality_for(tolerance)
        # Many points can crowd onto one partner only if they all may pair with it. The plain count is quicker.
        count: Count = "reference" if self.options.preset or self.task.pairer.rarity > COARSE else "distinct"
        return Problem(self.task.reference, self.task.scene, family, quality, candidates, count, 1, covers)

    def _not_begun(self, problem: Problem) -> Search:
        """Stand for a search with too many pairs to list, of which only the plainest bound is known."""
        reference, scene = Points(problem.reference.xy), Points(problem.scene.xy)
        problem = dataclasses.replace(problem, reference=reference, scene=scene, candidates=None)
        bound = float(min(len(reference), len(scene)))
        return Search(problem, Match(None, 0.0, bound, np.empty((0, 2), int), "stopped", None, 0, 0))

    def _views(self) -> Iterator[tuple[Cloud, Cloud, int, float]]:
        """Yield the sets to guess between, with the depth and the share of a round's work for each."""
        reference, scene = self.task.pairer.reference, self.task.pairer.scene
        nearest, *deeper = constellations.DEPTHS
        yield reference, scene, nearest, 1
        if reference.field is not reference or scene.field is not scene:
            yield reference.field, scene.field, nearest, 1
        for depth in deeper:
            yield reference, scene, depth, 1
        # Guesses are similarities. For a family with more freedom, try them on stretched copies of the reference.
        for ratio, directions in STRETCHES if self.judge.fitter.can_stretch else ():
            for angle in np.pi * np.arange(directions) / directions:
                yield reference.stretched(ratio, angle), scene, nearest, 1 / 4
