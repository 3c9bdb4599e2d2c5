"""The ROC curve of a detector's scores, and the figures read from it. Equal scores stand or fall together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rast_ref.points import Floats, Integers

RESAMPLES = 2000
Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations


@dataclass(frozen=True, eq=False)
class Roc:
    """How many images of each class have each distinct score, from the highest score down.

    >>> roc = Roc.of(objects=[9, 7, 4, 4], background=[4, 4, 2, 1])
    >>> roc.equal_error_rate, roc.area
    (0.25, 0.875)
    """

    scores: Floats  # (n,)
    objects: Integers  # (n,)
    background: Integers  # (n,)

    @classmethod
    def of(cls, objects: ArrayLike, background: ArrayLike) -> "Roc":
        classes = [np.asarray(objects, float), np.asarray(background, float)]
        scores = np.unique(np.concatenate(classes))
        counts = [np.bincount(scores.searchsorted(each), minlength=len(scores))[::-1] for each in classes]
        return cls(scores[::-1], *counts)

    @property
    def true_rate(self) -> Floats:
        """(n + 1,) the share of the objects that is accepted with the k highest scores."""
        return _running_share(self.objects)

    @property
    def false_rate(self) -> Floats:
        """(n + 1,) the same for the background."""
        return _running_share(self.background)

    @property
    def area(self) -> float:
        """The chance that an object outscores a background image, with a tie counting half."""
        return float(np.trapezoid(self.true_rate, self.false_rate))

    @property
    def equal_error_rate(self) -> float:
        """The error where the curve, with its points joined by straight lines, has as many misses as false alarms."""
        return float(np.interp(1, self.false_rate + self.true_rate, self.false_rate))

    @property
    def balanced_threshold(self) -> float:
        """A threshold between the two scores where the worse of the two error rates is least.

        It divides their gap as the classes' spreads do. Objects' scores vary far more than the background's, so half
        way across a wide gap would miss many objects that were not seen.
        """
        if len(self.scores) == 1:
            return float(self.scores[0])
        misses, alarms = 1 - self.true_rate[1:-1], self.false_rate[1:-1]
        best = np.lexsort((misses + alarms, np.maximum(misses, alarms)))[0]
        objects, background = (self.scores.repeat(each).std() for each in (self.objects, self.background))
        share = np.clip(background / (objects + background), 0.1, 0.5) if objects and background else 0.5
        high, low = self.scores[best : best + 2]
        return float(low + share * (high - low))

    def errors(self, threshold: float) -> tuple[float, float]:
        """Give the shares of objects missed and of background images accepted, where scores above a threshold pass."""
        accepted = np.count_nonzero(self.scores > threshold)
        return float(1 - self.true_rate[accepted]), float(self.false_rate[accepted])

    def interval(self) -> tuple[float, float]:
        """Give a 95% confidence interval for the equal error rate.

        It is the bootstrap's, drawing each class apart. That shrinks to nothing when there are no mistakes, so it is
        widened to hold Wilson's interval for the mean of two error rates.
        """
        rng, rates = np.random.default_rng(0), []
        for _ in range(RESAMPLES):
            drawn = [rng.multinomial(each.sum(), each / each.sum()) for each in (self.objects, self.background)]
            rates.append(Roc(self.scores, *drawn).equal_error_rate)
        rate, n = self.equal_error_rate, 4 / (1 / self.objects.sum() + 1 / self.background.sum())
        half = Z * np.sqrt(n * rate * (1 - rate) + Z**2 / 4)
        wilson = (n * rate + Z**2 / 2 + np.array([-half, half])) / (n + Z**2)
        ends = np.concatenate([np.quantile(rates, [0.025, 0.975]), wilson]).clip(0, 1).round(12)
        return float(ends.min()), float(ends.max())


def _running_share(counts: Integers) -> Floats:
    shares: Floats = np.append(0, counts.cumsum()) / counts.sum()
    return shares
