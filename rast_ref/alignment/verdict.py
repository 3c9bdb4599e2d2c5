"""Run the hunts, and say what they show."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rast_ref.alignment import lattice
from rast_ref.alignment.fitting import local_scale
from rast_ref.alignment.hunt import Hunt
from rast_ref.alignment.judge import FEWEST, Pose
from rast_ref.alignment.options import Options
from rast_ref.alignment.result import Alignment, Rival, Verdict
from rast_ref.alignment.searches import Problem, Search
from rast_ref.alignment.task import Task
from rast_ref.families import RST, matrix_of
from rast_ref.points import Floats, Integers, ending_in_one, transform

CLOSE = 0.5  # a rival is close if it pairs this share as many points


def decide(hunts: Sequence[Hunt], weights: Floats | None) -> Alignment:
    """Look for a significant pose with each hunt, one for each handedness, and judge the best."""
    stated = {hunt: hunt.solve_as_stated() for hunt in hunts if hunt.options.preset}
    if not stated:
        _look(hunts)
    hunt = _leader(hunts)
    if not hunt.has_found:
        return _not_found(hunts, hunt)
    for _ in range(2):  # again if the search finds a better pose than the guesses did
        pose, copy = hunt.best_with_copy()
        radius = hunt.judge.radius(pose)
        refitted, pairs = _refit(hunt, pose, radius, weights)
        search = stated.get(hunt) or hunt.certify(refitted, radius, pairs)
        if hunt.best is pose:
            break
    if _is_undetermined(hunt, pose):
        return _undetermined(hunt, search)
    if copy is not None and not lattice.stands_out(hunt.judge, pose, copy):
        message = (
            "ambiguous: the points form a repeating pattern, which matches as well when shifted by one step; "
            "narrow the ranges of the angle and the translation, or label some points"
        )
        return _result(hunt, "ambiguous", message, search)
    rival = _rival(hunts, hunt, pose)
    return _result(
        hunt,
        "found",
        f"found: {len(pairs)} pairs" + ", mirrored" * hunt.task.mirrored + ", with a close rival" * bool(rival),
        search,
        matrix=_for_caller(hunt.task, refitted.matrix),
        parameters=dict(zip(hunt.judge.family.ranges, refitted.parameters.tolist(), strict=True)),
        mirrored=hunt.task.mirrored,
        pairs=pairs,
        tolerance=radius * float(hunt.task.after[0, 0]),
        rival=rival,
    )


def too_few(task: Task, options: Options, names: tuple[str, str]) -> Alignment | None:
    """Answer at once if either input has fewer than two distinct points to match."""
    pairer = task.pairer
    for name, cloud, points in zip(names, (pairer.reference, pairer.scene), (task.reference, task.scene), strict=True):
        if len(cloud) < 2:
            nothing = np.empty((0, 2), int)
            quality = options.quality_for(options.stated_tolerance or 1.0)
            problem = Problem(task.reference, task.scene, RST(), quality, nothing, "distinct", 1, "no pairs")
            cause = f"{name} has too few distinct points or features to match"
            if len(points) > 1 and not pairer.size:
                cause = "no two points may pair, going by their labels and the masks"
            return _alignment(task, "no_match", f"not found: {cause}", Search(problem, problem.solve()), family=RST())
    return None


def _look(hunts: Sequence[Hunt]) -> None:
    """Give each hunt the same rounds of guesses, and then the ladder, until one has found something."""
    for _ in itertools.zip_longest(*(hunt.guess_rounds() for hunt in hunts)):
        if any(hunt.has_found or hunt.stop() for hunt in hunts):
            break
    if not any(hunt.has_found for hunt in hunts):
        for hunt in hunts:
            hunt.climb_ladder()


def _leader(hunts: Sequence[Hunt]) -> Hunt:
    """Choose the hunt with the most evidence. A mirror image must be clearly better."""
    return max(hunts, key=lambda hunt: hunt.best.evidence - hunt.task.mirrored if hunt.best else -np.inf)


def _refit(hunt: Hunt, pose: Pose, radius: float, weights: Floats | None) -> tuple[Pose, Integers]:
    """Pair all rows and fit them by plain least squares, in turn, until the pairs stay the same."""
    judge, parameters = hunt.judge, pose.parameters
    pairs = judge.pairer.pairs(pose.matrix, radius)
    for left in reversed(range(10)):
        each = np.ones(len(pairs)) if weights is None else weights[pairs[:, 0]]
        parameters = judge.fitter.fit(*judge.ends(pairs), each, parameters)
        again = judge.pairer.pairs(matrix_of(judge.family, parameters), radius)
        if not left or np.array_equal(again, pairs) or len(again) < judge.fewest:
            break
        pairs = again
    return judge.weigh(parameters), pairs


def _rival(hunts: Sequence[Hunt], leader: Hunt, pose: Pose) -> Rival | None:
    """Give the other significant pose with most pairs, if it is close. Any counts against one that moves nothing."""
    matrix = _for_caller(leader.task, pose.matrix)
    source = transform(np.linalg.inv(leader.task.before), leader.task.reference.xy[pose.pairs[:, 0]])
    is_identity = np.abs(transform(matrix, source) - source).max() <= leader.judge.radius(pose)
    others = [
        (hunt, other)
        for hunt in hunts
        for other in hunt.poses
        if other.is_significant
        and (is_identity or len(other.pairs) >= CLOSE * len(pose.pairs))
        and (hunt is not leader or not (hunt.judge.agrees(pose, other.pairs) or _overlap(pose, other)))
    ]
    if not others:
        return None
    hunt, other = max(others, key=lambda entry: (len(entry[1].pairs), entry[1].evidence))
    rms = np.sqrt(np.mean(hunt.judge.pairer.distances(other.matrix, other.pairs) ** 2)) * hunt.task.after[0, 0]
    return Rival(_for_caller(hunt.task, other.matrix), len(other.pairs), float(rms))


def _overlap(pose: Pose, other: Pose) -> bool:
    """Are two poses fits to much the same pairs, as happens when the family is too stiff for the data?"""
    shared = set(map(tuple, pose.pairs.tolist())) & set(map(tuple, other.pairs.tolist()))
    return len(shared) > len(other.pairs) / 4


def _is_undetermined(hunt: Hunt, pose: Pose) -> bool:
    source, target = hunt.judge.ends(pose.pairs)
    return hunt.judge.fitter.is_undetermined(
        pose.parameters[2:], source, pose.sigma, float(target.std() / source.std())
    )


def _undetermined(hunt: Hunt, search: Search) -> Alignment:
    message = (
        "undetermined: the points lie along a line, or too close together, to fix all the family's parameters; "
        "choose a family with fewer, or add points"
    )
    return _result(hunt, "undetermined", message, search)


def _not_found(hunts: Sequence[Hunt], leader: Hunt) -> Alignment:
    searches = [(hunt, search) for hunt in hunts for search in hunt.searches]
    unfinished = [(hunt, search) for hunt, search in searches if search.match.status == "stopped"]
    hunt, search = max(unfinished or searches, key=lambda entry: entry[1].match.score)
    judge, fewer = leader.judge, min(len(leader.task.pairer.reference), len(leader.task.pairer.scene))
    reference = judge.pairer.reference
    scale = local_scale(judge.family.warp_matrix(judge.fitter.middle), 0j)
    if judge.fitter.is_undetermined(judge.fitter.middle, reference.z, 0.02 * scale * reference.spacing, scale):
        return _undetermined(hunt, search)
    if unfinished:
        cause, remedy = (
            ("it was stopped", "allow more time") if hunt.stop() else ("the effort ran out", "raise the effort")
        )
        message = (
            f"gave up: nothing better than chance had turned up when {cause}, which does not prove that there is no "
            f"match; narrow the ranges, give a tolerance, or {remedy}"
        )
        return _result(hunt, "gave_up", message, search)
    message = f"not found: nothing matches better than chance among {hunt.task.covers}"
    if fewer < 2 * FEWEST and judge.tolerance is None:
        message = f"not found: so few points ({fewer}) can match by chance; a tolerance would decide it"
    elif fewer < 2 * FEWEST:
        message += "; with so few points, only a tighter tolerance or narrower ranges could tell"
    return _result(hunt, "no_match", message, search)


def _result(hunt: Hunt, verdict: Verdict, message: str, search: Search, **fields: Any) -> Alignment:
    evidence = hunt.best.evidence / np.log(10) if hunt.best else -np.inf
    return _alignment(
        hunt.task,
        verdict,
        message,
        search,
        family=hunt.judge.family,
        tolerances=tuple(hunt.tolerances),
        evidence=float(evidence) if np.isfinite(evidence) else None,
        notes=tuple(_notes(hunt)),
        **fields,
    )


def _alignment(task: Task, verdict: Verdict, message: str, search: Search, **fields: Any) -> Alignment:
    return Alignment(
        verdict=verdict,
        message=message,
        reference_xy=transform(np.linalg.inv(task.before), task.reference.xy),
        scene_xy=transform(task.after, task.scene.xy),
        match=search.match,
        problem=search.problem,
        frames=(task.before, task.after),
        **fields,
    )


def _notes(hunt: Hunt) -> Iterator[str]:
    pairer = hunt.task.pairer
    sides = ("reference", pairer.reference_rows, pairer.reference), ("scene", pairer.scene_rows, pairer.scene)
    for name, rows, cloud in sides if hunt.is_unlabelled else ():
        if left_out := len(rows) - len(cloud):
            yield f"{left_out} of the {name}'s {len(rows)} points are repeats or strays, which guided no choice"


def _for_caller(task: Task, matrix: Floats) -> Floats:
    return ending_in_one(task.after @ matrix @ task.before)
