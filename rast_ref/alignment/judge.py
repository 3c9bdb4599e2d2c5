"""Refine a guess into a pose, and weigh the evidence for it."""

from dataclasses import dataclass

import numpy as np

from rast_ref.alignment import chance
from rast_ref.alignment.cloud import rounding_step
from rast_ref.alignment.fitting import Fitter, local_scale
from rast_ref.alignment.pairing import Disc, Links, Pairer
from rast_ref.families import matrix_of
from rast_ref.interfaces import Family
from rast_ref.points import Complexes, Floats, Integers, as_complex

RUNGS = 2 ** (-np.arange(24) / 2)  # the ladder of noise levels, as fractions of the highest
FEWEST = 4  # pairs, unless the caller states a tolerance


@dataclass(frozen=True, eq=False)
class Pose:
    parameters: Floats
    matrix: Floats
    links: Links
    sigma: float  # the noise level that explains the links best
    belief: Floats  # (links,) the probability that each is true
    evidence: float

    @property
    def pairs(self) -> Integers:
        return self.links.pairs[self.belief > 0.5]

    @property
    def is_significant(self) -> bool:
        return self.evidence >= chance.SIGNIFICANT


class Judge:
    """Knows the two sets, the family and the caller's tolerance, if any."""

    def __init__(self, pairer: Pairer, family: Family, tolerance: float | None) -> None:
        self.pairer, self.family, self.tolerance = pairer, family, tolerance
        self.fitter = Fitter(family)
        scene = pairer.scene
        # Where few points may pair with each, they can be told apart at a greater distance than their spacing.
        self.spacing = max(scene.spacing, min(scene.spacing * np.sqrt(pairer.rarity), scene.radius / 10))
        self.widest = max(self.spacing, scene.widest_spacing)
        self.sigmas = 0.35 * self.widest * RUNGS if tolerance is None else tolerance / 2 * RUNGS[:10]
        self.steps = (
            rounding_step(pairer.reference_xy[pairer.reference.rows], pairer.reference.spacing),
            rounding_step(pairer.scene_xy[scene.rows], scene.spacing),
        )
        self.fewest = self.fitter.freedom // 2 + 1 if tolerance else max(FEWEST, (self.fitter.freedom + 4) // 2)

    def polish(self, seeds: Integers) -> Pose:
        """Fit the family to (k, 2) pairs of rows; then pair and refit in turn, over a growing part of the reference."""
        source, target = self.ends(seeds)
        parameters = self.fitter.fit(source, target, np.ones(len(seeds)), steps=8)
        for _ in range(4 if len(seeds) > 3 else 0):  # some seeds may be wrong
            distance = self.pairer.distances(matrix_of(self.family, parameters), seeds)
            weights = chance.bell(distance / max(np.median(distance), self.sigmas[-1]), 1)
            parameters = self.fitter.fit(source, target, weights, parameters, steps=1)
        centre = complex(source.mean())
        radius = max(1.5 * np.abs(source - centre).max(), self.pairer.reference.spacing)
        whole = np.abs(self.pairer.reference.z - centre).max()
        while radius < whole:
            pose = self.settle(parameters, 2, Disc(centre, radius))
            if pose.evidence < 0 and pose.links.trials > 200:  # a true pose would have shown by now
                return pose
            parameters, radius = pose.parameters, 2 * radius
        return self.settle(parameters, 12)

    def settle(self, parameters: Floats, rounds: int, part: Disc | None = None) -> Pose:
        """Refit to the links, each weighted by belief and nearness, for as long as the evidence grows."""
        pose = self.weigh(parameters, part)
        for _ in range(rounds):
            weights = pose.belief / (1 + (pose.links.distance / (2 * pose.sigma)) ** 2)
            if not weights.any():
                break
            better = self.weigh(self.fitter.fit(*self.ends(pose.links.pairs), weights, pose.parameters, 1), part)
            gain = better.evidence - pose.evidence
            pose = better if gain > 0 else pose
            if not gain > 0.05:
                break
        return pose

    def weigh(self, parameters: Floats, part: Disc | None = None) -> Pose:
        matrix = matrix_of(self.family, parameters)
        links = self.pairer.links(matrix, self.tolerance or 4 * self.widest, part)
        scale = local_scale(matrix, self.pairer.reference.centre)
        sigmas = np.maximum(self.sigmas, self._least_sigma(links, scale))
        log_ratios = chance.log_ratios(links, sigmas)
        # At a low enough noise, the few links that a fit can make exact would explain themselves.
        rung, column = np.unravel_index(
            np.argmax(log_ratios + self.fitter.freedom * np.log(sigmas)[:, None]), log_ratios.shape
        )
        weight = chance.SHARES[column] * chance.odds(links, sigmas[rung])
        belief = weight / (weight + 1 - chance.SHARES[column])
        source = self.ends(links.pairs[belief > 0.5])[0]
        evidence = -np.inf
        if len(source) >= self.fewest:
            log_ratios -= self.log_poses(parameters[2:], source, sigmas, scale)[:, None]
            evidence = np.logaddexp.reduce(log_ratios, axis=None) - np.log(log_ratios.size)
        return Pose(parameters, matrix, links, float(sigmas[rung]), belief, float(evidence))

    def log_poses(self, shape: Floats, source: Complexes, sigmas: Floats, scale: float) -> Floats:
        area = max(self.pairer.scene.cell.sum(), scale**2 * self.pairer.reference.cell.sum())
        return self.fitter.log_poses(shape, source, sigmas, area)

    def radius(self, pose: Pose) -> float:
        """Give the distance within which to pair points: the caller's tolerance, or one taken from the residuals."""
        believed = pose.links.distance[pose.belief > 0.5].max(initial=0)
        return self.tolerance or float(np.clip(1.25 * believed, 3 * pose.sigma, 8 * pose.sigma))

    def agrees(self, pose: Pose, pairs: Integers) -> bool:
        """Does a pose bring most of these pairs together?"""
        reach = max(self.radius(pose), self.spacing / 4)
        return bool(len(pairs) and np.median(self.pairer.distances(pose.matrix, pairs)) <= reach)

    def ends(self, pairs: Integers) -> tuple[Complexes, Complexes]:
        return as_complex(self.pairer.reference_xy[pairs[:, 0]]), as_complex(self.pairer.scene_xy[pairs[:, 1]])

    def _least_sigma(self, links: Links, scale: float) -> float:
        """Rounded coordinates coincide by chance, so count no agreement finer than their step unless nearly all do."""
        reference, scene = self.pairer.reference, self.pairer.scene
        least = 0.4 * min(scale * self.steps[0], self.steps[1])
        sites = (min if self.tolerance else max)(len(reference), len(scene))
        return 0.0 if np.count_nonzero(links.distance < least / 4) >= 0.8 * sites else least
