"""How often does an image without the object score so high?

An image's score is the best of many chance matches, so on backgrounds it follows an extreme-value law, about Gumbel's.
The expected number of chance matches that score above s is then

    E(s) = exp(-(s - location) / scale).

We take E / (1 + E) for the probability of at least one. For small E that is E itself.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

FALSE_ALARMS = 0.05  # the most that a default threshold allows
PRIOR = 0.1  # the scale to expect of a single image, as a share of the gap between the classes' mean scores


@dataclass(frozen=True)
class Chance:
    """The distribution of the scores of background images.

    >>> chance = Chance(location=10, scale=2)
    >>> round(chance.significance(chance.threshold(0.01)), 9)
    2.0
    """

    location: float
    scale: float

    @classmethod
    def fit(cls, objects: ArrayLike, background: ArrayLike) -> "Chance":
        """Match the mean and the variance of the background's cross-validated scores.

        The prior counts as one more image. The scale is widened by 1 / n, since n images only estimate it.
        """
        scores = np.asarray(background, float)
        gap = float(np.mean(np.asarray(objects, float)) - scores.mean())
        variance = 6 / math.pi**2 * scores.var() + (PRIOR * gap) ** 2 / len(scores)
        scale = (1 + 1 / len(scores)) * math.sqrt(variance) or 1.0
        return cls(float(scores.mean() - np.euler_gamma * scale), scale)

    def significance(self, score: float) -> float:
        """Give -log10 of the probability that a background image scores more."""
        return float(np.logaddexp(0, (score - self.location) / self.scale)) / math.log(10)

    def score_at(self, significance: float) -> float:
        """Invert `significance`."""
        if significance <= 0:
            return -math.inf
        nats = significance * math.log(10)
        return self.location + self.scale * (nats + math.log(-math.expm1(-nats)))

    def threshold(self, false_alarms: float) -> float:
        """Give the score that this share of background images exceeds."""
        return self.score_at(-math.log10(false_alarms))
