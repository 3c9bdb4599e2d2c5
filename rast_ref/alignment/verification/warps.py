"""A family's transformation plus a smooth deformation, and the least-squares fit of both.

The deformation is a polynomial fitted to the residuals that the family leaves. It lets one motion be followed across
the whole overlap when the family is too stiff for it, and its size says how badly the family fits.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.fitting import Fitter, Metric, mapped
from rast_ref.interfaces import matrix_of
from rast_ref.options import LARGEST
from rast_ref.points import Complexes, Floats

POWERS = np.array([(total - k, k) for total in range(c.HIGHEST_DEGREE + 1) for k in range(total + 1)]).T  # of x and y


class Correspondences(NamedTuple):
    """k weighted pairs of points, as `Fitter.fit` takes them."""

    source: Complexes
    target: Complexes
    weights: Floats
    number: float  # how many independent pairs they are worth
    normals: Complexes | None = None
    along: Floats | float = 0.0
    negligible: float = 0.0  # an error in the scene that is too small to matter

    @property
    def metric(self) -> Metric:
        return Metric(self.weights, self.normals, self.along)

    def fit(self, fitter: Fitter, start: Floats | None = None, steps: int = 30) -> Floats:
        pairs = self.source, self.target, self.weights
        return fitter.fit(*pairs, normals=self.normals, along=self.along, start=start, steps=steps)

    def thinned(self, most: int) -> "Correspondences":
        """Keep at most so many of the pairs, evenly spread through them."""
        step = -(-len(self.source) // most)
        kept = {name: values[::step] for name, values in self._asdict().items() if np.ndim(values)}
        return self._replace(**kept, number=self.number / step)

    def mean_square(self, landed: Complexes) -> float:
        """Give the weighted mean squared error if the sources land at these places."""
        return float(np.sum(self.metric(self.target - landed) ** 2) / self.weights.sum())


@dataclass(frozen=True, eq=False)
class Deformation:
    centre: complex
    radius: float  # of the points that it was fitted to; far beyond it, the polynomial is held constant
    coefficients: Complexes
    log_cost: float  # what its parameters take from the evidence

    def __call__(self, z: Complexes) -> Complexes:
        offsets = (z - self.centre) / self.radius
        offsets /= np.maximum(np.abs(offsets) / c.EXTRAPOLATION, 1)
        displacement: Complexes = self.coefficients @ _monomials(offsets, len(self.coefficients))
        return displacement


@dataclass(frozen=True, eq=False)
class Warp:
    fitter: Fitter
    parameters: Floats
    matrix: Floats
    deformation: Deformation | None = None

    @classmethod
    def of(cls, fitter: Fitter, parameters: Floats) -> "Warp":
        return cls(fitter, parameters, matrix_of(fitter.family, parameters))

    def __call__(self, z: Complexes) -> Complexes:
        return mapped(self.matrix, z) + (self.deformation(z) if self.deformation else 0)

    def inverse(self, w: Complexes) -> Complexes:
        """Map scene points back, undoing the deformation by fixed-point iteration."""
        matrix = np.linalg.inv(self.matrix) if np.linalg.det(self.matrix) else np.eye(3)  # nothing pairs if singular
        z = mapped(matrix, w)
        for _ in range(4 if self.deformation else 0):
            z = mapped(matrix, w - (self(z) - mapped(self.matrix, z)))
        return z

    def scale_at(self, z: complex) -> float:
        """Give the square root of the factor by which the matrix enlarges areas at a point."""
        scale = np.sqrt(np.abs(np.linalg.det(self.matrix) / (self.matrix[2] @ (z.real, z.imag, 1)) ** 3))
        return max(float(scale), 1 / LARGEST)

    def misfit(self, z: Complexes) -> float:
        """Give the rms distance, over some points, between the matrix alone and the whole warp."""
        return rms(self.deformation(z)) if self.deformation and len(z) else 0.0


def fit_warp(
    fitter: Fitter, pairs: Correspondences, start: Floats, steps: int = 30, however_small: bool = False
) -> Warp:
    """Fit the family, and then the deformation that its residuals call for, if that is material."""
    rigid = Warp.of(fitter, pairs.fit(fitter, start, steps))
    return Warp(fitter, rigid.parameters, rigid.matrix, fit_deformation(pairs, rigid, however_small))


def rms(values: Complexes | Floats) -> float:
    return float(np.sqrt(np.mean(np.abs(values) ** 2)))


def log_cost_of_parameters(number: Floats | int, pairs: Correspondences, mean_square: Floats | float) -> Floats:
    """Give the Occam factor of further parameters: the log of how many values of them these pairs can tell apart."""
    prior_variance = (c.LIKELY_DEFORMATION * np.std(pairs.target)) ** 2
    log_cost: Floats = number / 2 * np.log1p(pairs.number * prior_variance / mean_square)
    return log_cost


def is_material(pairs: Correspondences, before: float, after: float) -> bool:
    """Does a fall in the mean squared error matter? With enough pairs, a trend that nobody could see is significant.

    A negligible trend must stand well above the noise that remains, and a small one must be a good part of it.
    """
    trend, noise = np.sqrt(max(before - after, 0)), np.sqrt(after)
    if trend <= pairs.negligible:
        return bool(trend > c.DISTINCT_NOISE * noise)
    return bool(trend > min(c.MATERIAL * noise, c.NOTICEABLE * pairs.negligible))


def fit_deformation(pairs: Correspondences, rigid: Warp, however_small: bool = False) -> Deformation | None:
    """Fit polynomials of each degree, and keep the one whose gain in likelihood most exceeds its Occam factor."""
    terms = np.cumsum(np.arange(1, c.HIGHEST_DEGREE + 2))[1:]  # of each degree from 1
    terms = terms[c.PAIRS_PER_TERM * terms <= pairs.number]
    if not len(terms):
        return None
    pairs = pairs.thinned(c.MOST_FITTED)
    metric = pairs.metric
    centre = complex(pairs.source @ metric.share)
    radius = float(np.abs(pairs.source - centre)[pairs.weights >= pairs.weights.mean() / 2].max())
    if not radius > 0:
        return None
    residuals = metric(pairs.target - mapped(rigid.matrix, pairs.source))
    # Each monomial displaces along x and along y.
    monomials = _monomials((pairs.source - centre) / radius, terms[-1])
    design = (np.tile(monomials, 2)[:, None] * metric.shift_slopes).reshape(2 * terms[-1], -1)
    gram = design @ design.T
    if not np.isfinite(gram).all():
        return None
    lower = np.linalg.cholesky(gram + np.eye(len(gram)) * c.RIDGE * np.trace(gram) / len(gram))
    explained = np.linalg.solve(lower, design @ residuals)  # by each column, beyond the columns before it
    least = (c.EXACT * np.std(pairs.target)) ** 2
    total = residuals @ residuals / pairs.weights.sum() + least
    left = np.maximum(total - np.cumsum(explained**2)[2 * terms - 1] / pairs.weights.sum(), least)
    log_costs = log_cost_of_parameters(np.maximum(2 * terms - rigid.fitter.freedom, 1), pairs, left)
    best = np.argmax(gains := pairs.number * np.log(total / left) - log_costs)
    if not (gains[best] > 0 and (however_small or is_material(pairs, total, left[best]))):
        return None
    used = 2 * terms[best]
    coefficients = np.linalg.solve(lower[:used, :used].T, explained[:used])
    return Deformation(centre, radius, coefficients.view(complex), float(log_costs[best]))


def _monomials(z: Complexes, count: int) -> Floats:
    """(count, n) the first monomials x^i y^j, lowest degree first."""
    x, y = (np.vander(part, POWERS[:, :count].max() + 1, increasing=True).T for part in (z.real, z.imag))
    monomials: Floats = x[POWERS[0, :count]] * y[POWERS[1, :count]]
    return monomials
