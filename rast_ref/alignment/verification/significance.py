"""The test against chance: a Bayes factor.

If the sets are related, a share f of the trials have a partner at a distance d drawn from a bell of width sigma. If
they are not, a possible partner turns up once in each area A. So a trial is

    (1 - f) + f * A * bell(d, sigma)

times as likely if they are related. By chance that ratio has a mean of 1, and so has its product over independent
trials, averaged over poses, shares and sigmas. The log of that average is the *evidence*; by Markov's inequality,
chance gives an evidence of e or more with a probability of at most exp(-e).
"""

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.verification.pairing import Trials
from rast_ref.alignment.verification.warps import Warp
from rast_ref.points import Complexes, Floats


def bell(distance: Floats, sigma: Floats | float) -> Floats:
    """Give the density of Student's t in the plane, with 4 degrees of freedom: real errors have long tails."""
    spread = 1 + (distance / (2 * sigma)) ** 2
    density: Floats = 1 / (2 * np.pi * sigma**2 * spread * spread * spread)
    return density


def odds(trials: Trials, sigma: Floats | float) -> Floats:
    """Give A * bell(d, sigma) for each trial with a partner.

    Along a line A is a strip. Across a strip 8/3 sigma wide the bell integrates to 1, so a narrower one adds nothing.
    """
    area, length, width = trials.density
    return np.minimum(area, length * np.maximum(width, 8 / 3 * sigma)) * bell(trials.distance, sigma)


def log_ratios(trials: Trials, sigmas: Floats, shares: Floats) -> Floats:
    """(sigmas, shares) the log of the product over the trials, at one pose."""
    each = odds(trials, sigmas[:, None]).astype(np.float32)
    gains = np.log1p(each[:, None] * (shares / (1 - shares)).astype(np.float32)[:, None])
    ratios: Floats = gains @ trials.independence[: each.shape[1]] + trials.independence.sum() * np.log(1 - shares)
    return ratios


def log_poses(warp: Warp, source: Complexes, count: float, sigmas: Floats, area: float) -> Floats:
    """Give the log of how many poses in the ranges `count` points like these could tell apart, at each noise level.

    That is the volume of the ranges over the volume of the fit's uncertainty. A parameter that is fixed, or that
    moves no point, counts once. An unlimited translation ranges over `area`.
    """
    fitter, source = warp.fitter, source[:: 1 + len(source) // c.SMALL_SAMPLE]
    widths = fitter.high - fitter.low
    slopes = fitter.jacobian(warp.parameters, source)[2:] * widths[2:, None]
    if fitter.is_free[:2].any():
        slopes -= slopes.mean(axis=1, keepdims=True)
    spans = np.linalg.svd(slopes.view(float), compute_uv=False) / np.sqrt(len(source))
    spans = np.concatenate([np.minimum(widths[:2], np.sqrt(area)), spans])
    logs: Floats = np.log1p(count * spans**2 / (2 * np.pi * sigmas[:, None] ** 2)).sum(axis=1) / 2
    return logs


def least_significant_count(trials: int, hit: float, log_poses: float) -> int:
    """Give the fewest hits that would be significant, if each trial hits by chance with probability `hit`."""
    count = np.arange(1, trials + 1)
    share, hit = np.minimum(count / trials, c.INLIER_SHARES[-1]), min(hit, c.INLIER_SHARES[-1])
    log_ratio = count * np.log(share / hit) + (trials - count) * np.log((1 - share) / (1 - hit))
    return int(count[(share > hit) & (log_ratio >= log_poses + c.SIGNIFICANT)].min(initial=trials))
