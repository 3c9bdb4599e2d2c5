"""Propose poses by RAST itself. It is the slowest way, and the only one that can show that there is no match."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.certificate import Certificate, Problem, problem_for
from rast_ref.alignment.hypotheses.query import Hypothesis, Query
from rast_ref.alignment.options import Options
from rast_ref.alignment.ranges import bands, scale_options, with_ranges
from rast_ref.alignment.verification import significance
from rast_ref.alignment.verification.refinement import Verifier
from rast_ref.alignment.verification.warps import Warp
from rast_ref.fitting import Fitter
from rast_ref.interfaces import Family


class BranchAndBound:
    """Searches each band of scales at each tolerance, for the least score that could be significant."""

    def __init__(self, verifier: Verifier, options: Options, tolerances: tuple[float, ...]) -> None:
        self.verifier, self.options, self.tolerances = verifier, options, tolerances
        self.searches: list[Certificate] = []

    def __call__(self, query: Query, /) -> Iterator[list[Hypothesis]]:
        tests = int(c.SEARCH_TESTS * query.effort)
        for problem in self._problems(query):
            found = problem.solve(max(tests, 0), query.stop)
            self.searches.append(Certificate(problem, found))
            tests -= found.tests
            yield [found.pairs] if len(found.pairs) else []
            if found.status == "stopped":
                return

    def _problems(self, query: Query) -> Iterator[Problem]:
        """Yield the searches to make. There are none if the pairs are too many for them to finish."""
        representation, family = query.representation, self.verifier.fitter.family
        pairing, scales = representation.pairing, scale_options(family).get("scale")
        if self.options.preset:
            yield problem_for(representation, self.options, family, self.tolerances[0], pairing.candidates())
        elif pairing.size <= min(c.SEARCHABLE_PAIRS * max(query.effort, 1) * pairing.rarity, c.MOST_PAIRS):
            families = [with_ranges(family, {"scale": band}) for band in bands(scales, c.BAND)] if scales else [family]
            for tolerance, band in product(self.tolerances, families):
                problem = problem_for(representation, self.options, band, tolerance, pairing.candidates())
                typical = float(problem.quality(np.array([tolerance / 2]))[0])
                yield replace(problem, min_score=typical * self._least_count(band, tolerance))

    def _least_count(self, band: Family, tolerance: float) -> int:
        """Estimate how many points must match in a band of scales before the test against chance could pass."""
        pairing, fitter = self.verifier.pairing, Fitter(band)
        reference, scene = pairing.reference, pairing.scene
        warp = Warp.of(fitter, np.append((0, 0), (fitter.low[2:] + fitter.high[2:]) / 2))
        areas = warp.scale_at(fitter.pivot) ** 2 * reference.area, scene.area
        each = areas[0] / len(reference), areas[1] / len(scene)
        # The trials are the sparser set's points, of which only so many can fall among the other's.
        trials = min(len(reference), len(scene))
        if pairing.rarity == 1:
            trials = int(np.clip(c.EDGE_ALLOWANCE * min(areas) / max(each), 1, trials))
        hit = np.pi * tolerance**2 / (min(each) if pairing.rarity == 1 else each[1] * pairing.rarity)
        count = min(len(reference), 2 * c.FEWEST_PAIRS)
        log_poses = significance.log_poses(warp, reference.z, count, np.array([tolerance / 2]), max(areas))[0]
        least = significance.least_significant_count(trials, hit, log_poses)
        return min(max(least, self.verifier.fewest), len(reference), len(scene))
