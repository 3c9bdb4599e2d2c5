"""Regular patterns match each other in many poses, related or not. Test a pose against its own shifted copies."""

import math

import numpy as np
from scipy.special import gammaln

from rast_ref.alignment import chance
from rast_ref.alignment.fitting import moved
from rast_ref.alignment.judge import Judge, Pose
from rast_ref.alignment.pairing import Disc
from rast_ref.points import Floats, Integers

REPEATS = 6.0  # the log ratio beyond which a shifted copy is no accident
NEARBY = 1000  # sites; in a larger set a copy is first tried on this many


def shifted_copy(judge: Judge, pose: Pose) -> Pose | None:
    """Give the best pose one neighbour away, if that too matches better than chance: the pattern then repeats."""
    scene, reference = judge.pairer.scene, judge.pairer.reference
    matched = judge.ends(pose.pairs)[1]
    anchors = matched[np.argsort(np.abs(matched - matched.mean()), kind="stable")[:3]]
    shifts = (scene.z[scene.nearest(anchors, 9)[1][:, 1:]] - anchors[:, None]).ravel()
    source = reference.z[:: 1 + len(reference) // 1000]
    landed = moved(pose.matrix, source)
    sigma = max(pose.sigma, 0.15 * scene.spacing)
    for _ in range(3):  # the anchors have errors of their own
        distance, partner = scene.nearest(landed + shifts[:, None])
        weights = chance.bell(distance, sigma)
        shifts = np.average(scene.z[partner] - landed, axis=1, weights=weights)
    centre = complex(moved(np.linalg.inv(pose.matrix), anchors[:1])[0])
    nearby = Disc(centre, float(reference.nearest(np.array(centre), NEARBY)[0][-1]))
    copies = []
    for k in np.argsort(-np.log1p(scene.cell[partner] * weights).sum(axis=1), kind="stable")[:4]:
        parameters = judge.fitter.fit(source, scene.z[partner[k]], weights[k], pose.parameters, 2)
        if len(reference) > NEARBY and _log_ratio(judge, judge.weigh(parameters, nearby), pose.sigma) < 0:
            continue
        copy = judge.settle(parameters, 2)
        # A faint regularity is enough to explain a pose that is barely significant.
        if not judge.agrees(pose, copy.pairs) and _log_ratio(judge, copy, pose.sigma) > min(REPEATS, 2 + pose.evidence):
            copies.append(copy)
    return max(copies, key=lambda copy: copy.evidence, default=None)


def stands_out(judge: Judge, pose: Pose, copy: Pose) -> bool:
    """Is a pose better than its shifted copy by more than luck: by its residuals, or by fitting both outlines?"""
    sizes = len(judge.pairer.reference), len(judge.pairer.scene)
    left_over, left_by_copy = (sum(sizes) - 2 * len(each.pairs) for each in (pose, copy))
    if len(pose.pairs) >= 0.85 * max(sizes) and left_by_copy > 2 * left_over + 1:
        return True
    trials = max(pose.links.trials, copy.links.trials)
    hits, copy_hits = (np.searchsorted(each.links.distance, 2 * judge.sigmas) for each in (pose, copy))
    luck = min(_log_luck(*counts, trials) for counts in zip(hits, copy_hits, strict=True))
    return luck < math.log(0.001 / max(sizes))  # the pose is the best of about as many copies as there are points


def _log_ratio(judge: Judge, copy: Pose, sigma: float) -> float:
    """Weigh a copy without the links that its refit could have made by itself."""
    links = copy.links.only(np.arange(len(copy.links.pairs)) >= judge.fitter.freedom // 2)
    return float(chance.log_ratios(links, np.array([1, 2, 4]) * sigma).max())


def _log_luck(hits: int, other_hits: int, trials: int) -> float:
    """Give the log probability that one of two equal runs of trials gets this many of their hits (Fisher's test)."""
    total = hits + other_hits
    mine = np.arange(hits, min(total, trials) + 1)
    ways = _log_choose(trials, mine) + _log_choose(trials, total - mine) - _log_choose(2 * trials, total)
    return float(np.logaddexp.reduce(ways))


def _log_choose(n: int, k: Integers | int) -> Floats:
    ways: Floats = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    return ways
