"""Least-squares fitting of any family to pairs of points, inside the family's ranges.

Points are complex numbers, x + iy. With the error e = target - T(source) of each pair, the fit minimises

    sum(weight * |e|^2)                                                point to point, or
    sum(weight * ((e . normal)^2 + along * (e . tangent)^2))           point to line.

Only the family's `ranges`, `pivot` and `warp_matrix` are used, so a plugin needs nothing more. For a given shape the
best translation has a closed form, so Gauss-Newton steps run over the shape alone (variable projection).
"""

from functools import cached_property

import numpy as np

from rast_ref.interfaces import Family
from rast_ref.points import Booleans, Complexes, Floats

STARTS = 128  # random shapes, of which the best starts a fit that has no first guess
DIFFERENCE = 1e-5  # the step of a numerical derivative, as a share of the parameter's range
CONVERGED = 1e-8  # a step that lowers the cost by less than this share is the last


def mapped(matrix: Floats, z: Complexes) -> Complexes:
    """Map (n,) points by a 3x3 matrix, or by each of a stack of them."""
    u, v, w = np.moveaxis(matrix[..., :1] * z.real + matrix[..., 1:2] * z.imag + matrix[..., 2:], -2, 0)
    result: Complexes = (u + 1j * v) / w
    return result


def fit_similarities(source: Complexes, target: Complexes, weights: Floats) -> tuple[Complexes, Complexes]:
    """Fit target = shift + factor * source to each row of (h, k) pairs, in closed form and with no ranges."""
    share = weights / weights.sum(axis=-1, keepdims=True)
    source_mean, target_mean = (share * source).sum(axis=-1), (share * target).sum(axis=-1)
    centred = source - source_mean[..., None]
    variance = (share * np.abs(centred) ** 2).sum(axis=-1).clip(np.finfo(float).tiny)
    factor = (share * centred.conj() * (target - target_mean[..., None])).sum(axis=-1) / variance
    return target_mean - factor * source_mean, factor


class Metric:
    """Turns the errors of k pairs into the 2k real residuals whose squares are summed."""

    def __init__(self, weights: Floats, normals: Complexes | None = None, along: Floats | float = 0.0) -> None:
        self.share, self._is_isotropic = weights / weights.sum(), normals is None
        normals, along = (np.ones(len(weights), complex), 1.0) if normals is None else (normals, along)
        self.axes = (np.sqrt(weights) * np.array([normals, 1j * normals * np.sqrt(along)])).conj()  # (2, k)
        self.shift_slopes = self(np.array([[1], [1j]]))  # (2, 2k) the residuals of a unit shift along x and along y

    def __call__(self, errors: Complexes) -> Floats:
        """(..., k) errors give (..., 2k) residuals."""
        residuals: Floats = (self.axes * errors[..., None, :]).real.reshape(*errors.shape[:-1], self.axes.size)
        return residuals

    def best_shift(self, errors: Complexes) -> Floats:
        """Give the (tx, ty) that leaves the least cost. Where no pair constrains it, it is the mean error."""
        mean = errors @ self.share
        shift: Floats = np.array([mean.real, mean.imag])
        return shift if self._is_isotropic else shift + self._solve_shift @ self(errors - mean)

    @cached_property
    def _solve_shift(self) -> Floats:
        return np.linalg.pinv(self.shift_slopes @ self.shift_slopes.T, 1e-9, True) @ self.shift_slopes


class Fitter:
    """Fits one family. Parameters are in the order of its `ranges`: tx, ty and then the shape.

    >>> from rast_ref import RST
    >>> source = np.array([0, 1, 1j])
    >>> Fitter(RST()).fit(source, 1.5j * source + (3 + 4j)).round(4).tolist()
    [3.0, 4.0, 1.5708, 1.5]
    """

    def __init__(self, family: Family) -> None:
        self.family = family
        self.pivot = complex(*family.pivot)
        self.low, self.high = np.array(list(family.ranges.values()), float).T
        self.is_free = self.high > self.low
        self.freedom = int(self.is_free.sum())  # the number of degrees of freedom

    def fit(
        self,
        source: Complexes,
        target: Complexes,
        weights: Floats | None = None,
        *,
        normals: Complexes | None = None,
        along: Floats | float = 0.0,
        start: Floats | None = None,
        steps: int = 30,
    ) -> Floats:
        """Give the parameters in range with the least cost, in at most `steps` Gauss-Newton steps from `start`.

        source, target, weights: (k,). normals: (k,) unit vectors in the scene, for a fit of points to lines.
        along: the weight of the error along each line, relative to that across it.
        """
        z, goal = source - self.pivot, target - self.pivot
        metric = Metric(np.ones(len(z)) if weights is None else weights, normals, along)
        parameters, residuals = self._with_shift(
            self._first_shape(z, goal) if start is None else start[2:], z, goal, metric
        )
        for _ in range(steps if self.is_free[2:].any() else 0):
            step, cost = self._step(parameters, z, metric, residuals), residuals @ residuals
            for fraction in (1, 1 / 4, 1 / 32):
                trial, left = self._with_shift(self._in_range(parameters[2:] + fraction * step), z, goal, metric)
                if left @ left < cost:
                    parameters, residuals = trial, left
                    break
            if not residuals @ residuals < cost * (1 - CONVERGED):
                break
        return parameters

    def jacobian(self, parameters: Floats, source: Complexes) -> Complexes:
        """(parameters, k) how fast each parameter moves each point; 0 for a fixed parameter."""
        return self._jacobian(parameters[2:], source - self.pivot)

    def at_range_end(self, parameters: Floats) -> Booleans:
        """Mark the free parameters that a range holds back. A full turn has no ends."""
        at_end: Booleans = ((parameters <= self.low) | (parameters >= self.high)) & self.is_free
        at_end[2:] &= ~self._is_full_turn
        return at_end

    def _with_shift(self, shape: Floats, z: Complexes, goal: Complexes, metric: Metric) -> tuple[Floats, Floats]:
        """Complete a shape with its best translation in range, and give the residuals that are left."""
        errors = goal - mapped(self.family.warp_matrix(shape), z)
        shift = metric.best_shift(errors).clip(self.low[:2], self.high[:2])
        return np.concatenate([shift, shape]), metric(errors - complex(*shift))

    def _step(self, parameters: Floats, z: Complexes, metric: Metric, residuals: Floats) -> Floats:
        """Give the Gauss-Newton step of the shape, holding the parameters that press against an end of their range."""
        slopes = self._jacobian(parameters[2:], z)
        pressed = self.at_range_end(parameters) & ((metric(slopes) @ residuals > 0) == (parameters >= self.high))
        moving = self.is_free & ~pressed
        # A translation that may move takes up the mean of each slope, which keeps far origins well conditioned.
        mean = slopes[2:] @ metric.share
        slopes[2:] -= (moving[0] * mean.real + 1j * moving[1] * mean.imag)[:, None]
        design, step = metric(slopes[moving]), np.zeros(len(parameters))
        lengths = np.linalg.norm(design, axis=1).clip(np.finfo(float).tiny)
        if np.isfinite(lengths).all():
            step[moving] = np.linalg.lstsq(design.T / lengths, residuals, rcond=1e-9)[0] / lengths
        return step[2:]

    def _jacobian(self, shape: Floats, z: Complexes) -> Complexes:
        slopes = np.zeros((len(self.low), len(z)), complex)
        slopes[:2] = (self.is_free[:2] * (1, 1j))[:, None]
        sizes = DIFFERENCE * (self.high - self.low)[2:]
        if len(free := np.flatnonzero(sizes)):
            changes = np.diag(sizes)[free]
            warps = np.array([self.family.warp_matrix(each) for each in np.vstack([shape + changes, shape - changes])])
            ends = mapped(warps, z)
            slopes[2 + free] = (ends[: len(free)] - ends[len(free) :]) / (2 * sizes[free, None])
        return slopes

    def _first_shape(self, z: Complexes, goal: Complexes) -> Floats:
        """Choose the random shape that fits a few of the pairs best."""
        shapes, warps = self._random_shapes
        few = slice(None, None, 1 + len(z) // 32)
        errors = goal[few] - mapped(warps, z[few])
        mean = errors.mean(axis=1, keepdims=True)
        errors -= mean.real.clip(self.low[0], self.high[0]) + 1j * mean.imag.clip(self.low[1], self.high[1])
        best: Floats = shapes[np.nanargmin((np.abs(errors) ** 2).sum(axis=1))]
        return best

    @cached_property
    def _random_shapes(self) -> tuple[Floats, Floats]:
        shapes = np.random.default_rng(0).uniform(self.low[2:], self.high[2:], (STARTS, len(self.low) - 2))
        return shapes, np.array([self.family.warp_matrix(shape) for shape in shapes])

    def _in_range(self, shape: Floats) -> Floats:
        turns = np.floor((shape - self.low[2:]) / (2 * np.pi))
        inside: Floats = np.clip(shape - self._is_full_turn * turns * 2 * np.pi, self.low[2:], self.high[2:])
        return inside

    @cached_property
    def _is_full_turn(self) -> Booleans:
        """Mark the shape parameters whose two ends give the same warp, so that a fit may pass from one to the other."""
        low, high = self.low[2:], self.high[2:]
        is_turn: Booleans = np.abs(high - low - 2 * np.pi) < 1e-9
        for k in np.flatnonzero(is_turn):
            first, last = (np.where(np.arange(len(low)) == k, end, (low + high) / 2) for end in (low, high))
            is_turn[k] = np.allclose(self.family.warp_matrix(first), self.family.warp_matrix(last))
        return is_turn


def step_similarities(
    offsets: Complexes, normals: Complexes, distances: Floats, weights: Floats, limits: Floats
) -> tuple[Complexes, Floats, Floats]:
    """Take one Gauss-Newton step, point to line, for each of h similarities: give its shift, turn and relative growth.

    offsets: (h, k) mapped points, from the centre of the turn. distances: (h, k) to their lines, along the normals.
    A normal of 0 leaves a point out. limits: (2, 2, h) the least and the greatest turn, and then growth.
    """
    relative = offsets.conj() * normals
    slopes = np.stack([normals.real, normals.imag, relative.imag, relative.real], axis=1)  # (h, 4, k)
    slopes[:, 2:] *= (limits[:, 1] > limits[:, 0]).T[..., None]
    weighted = slopes * weights[:, None]
    hessian, gradient = weighted @ slopes.swapaxes(1, 2), weighted @ distances[..., None]
    # A little damping holds still what no line constrains, such as the angle of a circle.
    size = (np.abs(offsets[:, ::8]) ** 2).mean(axis=1) + np.finfo(float).tiny
    hessian += 0.01 * np.eye(4) * np.stack([size**0, size**0, size, size], axis=1)[:, None]
    shape = np.linalg.solve(hessian, gradient)[:, 2:].clip(limits[:, 0].T[..., None], limits[:, 1].T[..., None])
    shift = np.linalg.solve(hessian[:, :2, :2], gradient[:, :2] - hessian[:, :2, 2:] @ shape)[..., 0]
    return shift[:, 0] + 1j * shift[:, 1], shape[:, 0, 0], shape[:, 1, 0]
