"""Choose the simplest family that fits a set of pairs, and say how well the pairs fix its parameters."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.verification.warps import Correspondences, Warp, is_material, log_cost_of_parameters, rms
from rast_ref.fitting import Fitter
from rast_ref.interfaces import Family
from rast_ref.points import Complexes


@dataclass(frozen=True, eq=False)
class Families:
    """The families that an answer may come from, the simplest first."""

    families: Sequence[Family]
    widened: Callable[[Family], Family | None]  # with wider default ranges; None if the caller stated them all

    @cached_property
    def fitters(self) -> list[Fitter]:
        return [Fitter(family) for family in self.families]

    @property
    def may_stretch(self) -> bool:
        """Has the richest family more freedom than a similarity?"""
        return int(self.fitters[-1].is_free[2:].sum()) > 2

    def simplest(self, pairs: Correspondences) -> Warp:
        """Fit each family, and take the first that no richer one improves on, significantly and materially."""
        warps = [self._fit(fitter, pairs) for fitter in self.fitters]
        landed = [warp(pairs.source) for warp in warps]
        least = (c.EXACT * np.std(pairs.target)) ** 2
        squares = [pairs.mean_square(places) + least for places in landed]

        def improves(rich: int, simple: int) -> bool:
            freedom = warps[rich].fitter.freedom
            log_cost = log_cost_of_parameters(freedom - warps[simple].fitter.freedom, pairs, squares[rich])
            gain = (pairs.number - freedom / 2) * np.log(squares[simple] / squares[rich])
            return bool(
                pairs.number >= freedom and gain > log_cost and is_material(pairs, squares[simple], squares[rich])
            )

        return next(warp for k, warp in enumerate(warps) if not any(improves(m, k) for m in range(k + 1, len(warps))))

    def _fit(self, fitter: Fitter, pairs: Correspondences) -> Warp:
        """Fit one family, and widen its default ranges for as long as the fit runs into them."""
        parameters = pairs.fit(fitter)
        for _ in range(c.FEW_ROUNDS):
            if not fitter.at_range_end(parameters).any() or (family := self.widened(fitter.family)) is None:
                break
            fitter = Fitter(family)
            parameters = pairs.fit(fitter, parameters)
        return Warp.of(fitter, parameters)


def standard_error(warp: Warp, pairs: Correspondences, places: Complexes, noise: float | None = None) -> float:
    """Give the rms error of the matrix at some places in the reference, if the pairs' errors are independent.

    The parameters' covariance is the inverse of J'WJ over the noise's variance, which by default comes from the
    residuals. The ranges are its prior, so that it is finite where the pairs leave a parameter free.
    """
    fitter, size = warp.fitter, np.std(pairs.target)
    slopes = fitter.jacobian(warp.parameters, np.concatenate([pairs.source, places]))
    if fitter.is_free[:2].all():
        slopes[2:] -= slopes[2:, : len(pairs.source)].mean(axis=1, keepdims=True)  # for the sake of rounding
    slopes *= np.where(np.isfinite(widths := fitter.high - fitter.low), widths, size)[:, None]
    design, probed = pairs.metric(slopes[:, : len(pairs.source)]), slopes[:, len(pairs.source) :]
    weight = pairs.weights.sum()
    variance = pairs.mean_square(warp(pairs.source)) / max(2 - fitter.freedom / pairs.number, c.EXACT)
    variance = max(variance if noise is None else noise**2, (c.EXACT**2 * size) ** 2)
    values, vectors = np.linalg.eigh(design @ design.T * pairs.number / weight / variance)
    return rms(vectors.T @ probed / np.sqrt(values.clip(0) + 1)[:, None]) * math.sqrt(len(values))


def is_undetermined(warp: Warp, pairs: Correspondences, noise: float) -> bool:
    """Could the pose swing the pairs' surroundings by their own size, and move the pairs by no more than the noise?"""
    ring = pairs.source.mean() + np.std(pairs.source) * np.exp(2j * np.pi * np.arange(8) / 8)
    swing = standard_error(warp, pairs._replace(number=1), ring, noise)
    return swing > max(c.UNDETERMINED * np.std(pairs.target), c.DISTINCT_NOISE * noise)
