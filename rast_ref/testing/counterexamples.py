"""Search for a shape that puts a point outside the region that a family gave for it.

Sampling alone misses a bound that is slightly too tight, since only a few boxes, points and corners come near a good
bound. So the worst random samples are made worse by hill climbing.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rast_ref.interfaces import SINGLE_ROUNDING, Family
from rast_ref.points import Complexes, Floats
from rast_ref.testing.promises import BrokenPromise, require_array
from rast_ref.testing.sampling import ROUNDING, Sampler, variants, warped

BOXES, POINTS, SHAPES = 120, 24, 12  # the boxes sampled, and the points and shapes tried in each
CLIMBS, STEPS = 4, 120


@dataclass(frozen=True)
class Trial:
    """The shape `centre + u * half` puts the point z at the distance `miss` from `position + sum(u * moves)`."""

    centre: Floats
    half: Floats
    u: Floats
    z: complex
    miss: float
    slack: float
    ratio: float  # miss / (slack + rounding), so above 1 for a counterexample


class CounterexampleSearch:
    def __init__(self, family: Family, single: bool = False) -> None:
        self.sampler, self.family = Sampler(family), family
        self.dtype, self.rounding = ("complex64", SINGLE_ROUNDING / 2) if single else ("complex128", ROUNDING)

    def worst(self, effort: float = 1) -> Trial:
        """Give the worst trial found, simplified if it is a counterexample."""
        sampled = sorted((self._sample() for _ in range(int(BOXES * effort))), key=lambda trial: -trial.ratio)
        climbed = (self._climb(trial) for trial in sampled[: max(1, int(CLIMBS * effort))])
        worst = max(climbed, key=lambda trial: trial.ratio)
        return self._simplified(worst) if worst.ratio > 1 else worst

    def report(self, trial: Trial) -> str:
        def listed(values: Floats) -> str:
            return ", ".join(
                f"{name}={value + 0.0:.10g}" for name, value in zip(self.sampler.names, values, strict=True)
            )

        return (
            f"in the box with centre {listed(trial.centre)} and half sides {listed(trial.half)},\n"
            f"the shape {listed(trial.centre + trial.u * trial.half)} "
            f"puts the point ({trial.z.real:.10g}, {trial.z.imag:.10g})\n"
            f"at {trial.miss:.7g} from position + sum(u * moves), but the slack is {trial.slack:.7g}"
        )

    def _try(self, centre: Floats, half: Floats, us: Floats, z: Complexes) -> Trial:
        """Try each row of `us` on each point, and give the worst."""
        given = z.astype(self.dtype)
        z = given.astype(complex)
        position, moves, slack = self.family.enclose(centre[:, None].copy(), half.copy(), np.zeros(len(z), int), given)
        require_array("the slack", slack, z.shape)
        true = np.array([warped(self.family, centre + u * half, z) for u in us])  # (shapes, points)
        miss = np.nan_to_num(np.abs(true - position - us @ moves), nan=np.inf)
        allowed = np.maximum(slack + self.rounding * (np.abs(z) + np.abs(position) + np.abs(moves).sum(axis=0)), 1e-100)
        ratio = miss / np.nan_to_num(allowed, nan=1e-100)
        row, at = np.unravel_index(ratio.argmax(), ratio.shape)
        return Trial(centre, half, us[row], complex(z[at]), *map(float, (miss[row, at], slack[at], ratio[row, at])))

    def _sample(self) -> Trial:
        random, (centre, half) = self.sampler.random, self.sampler.box()
        us = random.choice([-1.0, 1.0], (SHAPES, len(half)))
        us[::3] *= random.random(us[::3].shape)  # a remainder need not be largest at a corner
        return self._try(centre, half, us, self.sampler.points(POINTS))

    def _climb(self, best: Trial) -> Trial:
        """Change some of the box, the corner and the point at random, and keep each change that raises the ratio."""
        sampler, random, count = self.sampler, self.sampler.random, len(best.u)
        for _ in range(STEPS):
            if best.ratio > 1.001:
                break
            step = random.normal(size=(3, count)) * (random.random((3, count)) < 0.3) * 10 ** random.uniform(-1.5, 0.3)
            half = np.minimum(best.half * np.exp(2 * step[0]), sampler.half)
            centre = sampler.inside(best.centre + step[1] * sampler.half, half)
            us = np.array([best.u, (best.u + 2 * step[2]).clip(-1, 1)])
            z = best.z * np.exp(np.append(0, random.normal(size=(7, 2)) @ [1, 1j] * 10 ** random.uniform(-2, 0, 7)))
            trial = self._try(centre, half, us, z / np.maximum(np.abs(z) / sampler.extent, 1))
            best = max(best, trial, key=lambda trial: trial.ratio)
        return best

    def _simplified(self, best: Trial) -> Trial:
        """Set sides to zero width and round numbers, as long as the promise stays clearly broken."""
        enough = 1 + min((best.ratio - 1) / 2, 0.01)

        def attempt(centre: Floats, half: Floats, u: Floats, z: complex) -> Trial:
            half = np.minimum(half, self.sampler.half)
            trial = self._try(self.sampler.inside(centre, half), half, u[None], np.array([z]))
            return trial if trial.ratio > enough else best

        sides = np.eye(len(best.u), dtype=bool)
        for side in sides:
            best = attempt(best.centre, np.where(side, 0, best.half), best.u, best.z)
        for digits in (4, 3, 2, 1):
            for side in sides:
                best = attempt(best.centre, _rounded(best.half, side, digits), best.u, best.z)
                best = attempt(_rounded(best.centre, side, digits), best.half, best.u, best.z)
                best = attempt(best.centre, best.half, _rounded(best.u, side, digits), best.z)
            xy = _rounded(np.array([best.z.real, best.z.imag]), True, digits)
            best = attempt(best.centre, best.half, best.u, complex(*xy))
        return attempt(best.centre, best.half, best.u, min(self.sampler.extent, 100.0))


def require_sound(family: Family, single: bool = False) -> None:
    """Search the family's own ranges for a counterexample, and other ranges of angles more briefly."""
    for variant in variants(family):
        search = CounterexampleSearch(variant, single)
        if (worst := search.worst(effort=1 if variant is family and not single else 0.4)).ratio > 1:
            raise BrokenPromise(search.report(worst))


def _rounded(values: Floats, which: Any, digits: int) -> Floats:
    return np.where(which, [float(f"{value:.{digits}g}") for value in values], values)
