"""Hunt for a shape that puts a point outside the region that a family gave for it.

Sampling alone misses a bound that is slightly too tight, since a good bound is nearly reached only by a few boxes,
points and corners. So the hunt samples widely, and then climbs from the nearest misses.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rast_ref.interfaces import SINGLE_ROUNDING, Family
from rast_ref.points import Complexes, Floats
from rast_ref.testing.ground import ROUNDING, Ground, variants, warped
from rast_ref.testing.promises import BrokenPromise, require_array

BOXES, POINTS, SHAPES = 120, 24, 12  # the boxes sampled, and the points and shapes tried in each
CLIMBS, STEPS = 4, 120


@dataclass(frozen=True)
class Trial:
    """The shape `centre + u * half` puts the point z at `miss` from where its region's first-order part does."""

    centre: Floats
    half: Floats
    u: Floats
    z: complex
    miss: float
    slack: float
    strain: float  # the miss as a share of what is allowed, so above 1 for a counterexample


class Hunt:
    def __init__(self, family: Family, single: bool = False) -> None:
        self.ground, self.family = Ground(family), family
        self.dtype, self.rounding = ("complex64", SINGLE_ROUNDING / 2) if single else ("complex128", ROUNDING)

    def worst(self, effort: float = 1) -> Trial:
        """Give the worst trial found, simplified if it is a counterexample."""
        sampled = sorted((self._sample() for _ in range(int(BOXES * effort))), key=lambda trial: -trial.strain)
        climbed = (self._climb(trial) for trial in sampled[: max(1, int(CLIMBS * effort))])
        worst = max(climbed, key=lambda trial: trial.strain)
        return self._simplified(worst) if worst.strain > 1 else worst

    def report(self, trial: Trial) -> str:
        def listed(values: Floats) -> str:
            return ", ".join(
                f"{name}={value + 0.0:.10g}" for name, value in zip(self.ground.names, values, strict=True)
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
        strain = miss / np.nan_to_num(allowed, nan=1e-100)
        row, at = np.unravel_index(strain.argmax(), strain.shape)
        return Trial(centre, half, us[row], complex(z[at]), *map(float, (miss[row, at], slack[at], strain[row, at])))

    def _sample(self) -> Trial:
        random, (centre, half) = self.ground.random, self.ground.box()
        us = random.choice([-1.0, 1.0], (SHAPES, len(half)))
        us[::3] *= random.random(us[::3].shape)  # a remainder need not be largest at a corner
        return self._try(centre, half, us, self.ground.points(POINTS))

    def _climb(self, best: Trial) -> Trial:
        """Change some of the box, the corner and the point at random, and keep each change that strains more."""
        ground, random, count = self.ground, self.ground.random, len(best.u)
        for _ in range(STEPS):
            if best.strain > 1.001:
                break
            step = random.normal(size=(3, count)) * (random.random((3, count)) < 0.3) * 10 ** random.uniform(-1.5, 0.3)
            half = np.minimum(best.half * np.exp(2 * step[0]), ground.half)
            centre = ground.inside(best.centre + step[1] * ground.half, half)
            us = np.array([best.u, (best.u + 2 * step[2]).clip(-1, 1)])
            z = best.z * np.exp(np.append(0, random.normal(size=(7, 2)) @ [1, 1j] * 10 ** random.uniform(-2, 0, 7)))
            trial = self._try(centre, half, us, z / np.maximum(np.abs(z) / ground.extent, 1))
            best = max(best, trial, key=lambda trial: trial.strain)
        return best

    def _simplified(self, best: Trial) -> Trial:
        """Flatten sides and round numbers, as far as the promise stays clearly broken."""
        enough = 1 + min((best.strain - 1) / 2, 0.01)

        def attempt(centre: Floats, half: Floats, u: Floats, z: complex) -> Trial:
            half = np.minimum(half, self.ground.half)
            trial = self._try(self.ground.inside(centre, half), half, u[None], np.array([z]))
            return trial if trial.strain > enough else best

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
        return attempt(best.centre, best.half, best.u, min(self.ground.extent, 100.0))


def require_sound(family: Family, single: bool = False) -> None:
    """Hunt in the family's own ranges, and more briefly in others."""
    for variant in variants(family):
        hunt = Hunt(variant, single)
        if (worst := hunt.worst(effort=1 if variant is family and not single else 0.4)).strain > 1:
            raise BrokenPromise(hunt.report(worst))


def _rounded(values: Floats, which: Any, digits: int) -> Floats:
    return np.where(which, [float(f"{value:.{digits}g}") for value in values], values)
