"""Put a choice into the caller's coordinates, and into words."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.certificate import Certificate, problem_for
from rast_ref.alignment.choice import Choice
from rast_ref.alignment.estimate import Estimate
from rast_ref.alignment.exploration import Exploration
from rast_ref.alignment.inputs import Picture, PointList
from rast_ref.alignment.result import Alignment, Rival, Verdict
from rast_ref.alignment.verification.candidates import CandidatePairing
from rast_ref.alignment.verification.pairing import Pairing
from rast_ref.alignment.verification.warps import rms
from rast_ref.families import RST
from rast_ref.points import transform

Input = PointList | Picture
SKY_COLUMN = re.compile(r"'(_?(ra|dec?)(j2000|deg|[^a-z].*?)?|(alpha|delta)_.*?)'", re.IGNORECASE)


class Words(NamedTuple):
    verdict: Verdict
    message: str
    advice: str = ""


FIXED_WORDS = {
    "mirrored": Words("no_match", "not found: one input is the other's mirror image; pass mirror=True, or --mirror"),
    "undetermined": Words(
        "undetermined",
        "undetermined: the points lie along a line, or too close together, to fix all the family's parameters",
        "choose a family with fewer, or add points",
    ),
    "ambiguous": Words(
        "ambiguous",
        "ambiguous: no pose stands out, as with a symmetric or repeating pattern, which matches in several ways",
        "narrow the ranges of the angle and the translation, mask or label some points, or ask for several instances",
    ),
}


def alignment(choice: Choice, reference: Input, scene: Input) -> Alignment:
    exploration = choice.explorations[0]
    representation, (source, target) = exploration.representation, exploration.pairing.points
    verdict, message, advice = _words(choice, (reference, scene))
    return Alignment(
        verdict=verdict,
        message=message,
        advice=advice,
        reference_xy=transform(np.linalg.inv(representation.before), source.xy),
        scene_xy=transform(representation.after, target.xy),
        frames=(representation.before, representation.after),
        shapes=(reference.grey.shape, scene.grey.shape)
        if isinstance(reference, Picture) and isinstance(scene, Picture)
        else None,
        inputs=(reference.reading, scene.reading),
        notes=tuple(_notes(choice, (reference, scene))),
        **_search(choice),
        **_pose(choice),
    )


def _words(choice: Choice, inputs: tuple[Input, Input]) -> Words:
    exploration, best = choice.explorations[0], choice.best
    if choice.outcome == "empty":
        return _nothing_to_match(exploration.pairing, inputs)
    if choice.outcome in FIXED_WORDS:
        return FIXED_WORDS[choice.outcome]
    if best is None:
        return _nothing_significant(choice)
    if choice.outcome == "unsupported":
        cause = f"the best pose agrees with only {best.agreement:.0%} of the overlap"
        cause = cause if best.agreement < best.least_agreement else "the inputs match only in part, as chance could"
        return Words("no_match", f"not found: {cause}", "if only that part should match, mask the rest")
    free_the_family = "leave out the family and its ranges, or widen them" * exploration.options.states_family
    if choice.outcome == "misfit":
        return Words("no_match", f"not found: the inputs are related, but {_misfit(best)}", free_the_family)
    message = f"found: {len(best.pairs)} pairs" + ", mirrored" * best.representation.mirrored
    if _fits_poorly(best) and free_the_family:
        return Words("found", f"{message}, but with a poor fit: {_misfit(best)}", free_the_family)
    if choice.rival:
        return Words("found", f"{message}, with a close rival", "check that the rival is wrong")
    if choice.others:
        return Words("found", f"{message}, and a second motion", "to align the other points instead, mask these")
    if isinstance(inputs[0], Picture):
        return Words("found", message, "--overlay draws the result, and --moved-scene writes the aligned scene")
    return Words("found", message, "--moved-scene writes the scene's table in the reference's frame")


def _nothing_to_match(pairing: Pairing, inputs: tuple[Input, Input]) -> Words:
    if not pairing.size and min(map(len, pairing.points)) > 1:
        return Words("no_match", "not found: no two points may pair, going by their labels and the masks")
    name = inputs[len(pairing.reference) > 1].name
    return Words("no_match", f"not found: {name} has too few distinct points or features to match")


def _nothing_significant(choice: Choice) -> Words:
    exploration, count = choice.explorations[0], choice.explorations[0].pairing.fewest_points
    if not all(each.is_complete for each in choice.explorations):
        was_stopped = exploration.clock()
        cause = "it was stopped" if was_stopped else "the effort ran out"
        remedy = "allow more time" if was_stopped else "raise the effort"
        message = f"gave up: nothing better than chance had turned up when {cause}, so a match may still exist"
        return Words("gave_up", message, f"narrow the ranges, give a tolerance, or {remedy}")
    message = "not found: no pose matches better than chance"
    if count >= 2 * c.FEWEST_PAIRS or exploration.representation.pyramids:
        return Words("no_match", message, "check that the inputs overlap, and that the ranges hold the pose")
    if exploration.verifier.tolerance is None:
        return Words("no_match", f"not found: so few points ({count}) can match by chance; a tolerance would decide it")
    return Words("no_match", message, "with so few points, only a tighter tolerance or narrower ranges could tell")


def _fits_poorly(best: Estimate) -> bool:
    floor = c.NEGLIGIBLE_PIXELS * best.pixels.windows.pixel_size if best.pixels else 0
    return best.misfit > max(c.POOR_FIT * best.pose.sigma, floor)


def _misfit(best: Estimate) -> str:
    fitter = best.warp.fitter
    held = [
        name
        for name, at_end in zip(fitter.family.ranges, fitter.at_range_end(best.warp.parameters), strict=True)
        if at_end
    ]
    cause = f"with {' and '.join(held)} at the end of its range, " if held else ""
    off = best.misfit * best.representation.after[0, 0]
    return f"{cause}the family {type(fitter.family).__name__.lower()} is off by {off:.3g} rms"


def _search(choice: Choice) -> dict[str, Any]:
    """Give the certificate: of the best pose, or else the search that tells most about the failure."""
    exploration = choice.explorations[0]
    representation, options = exploration.representation, exploration.options
    if choice.outcome == "empty":
        problem = problem_for(representation, options, RST(), options.stated_tolerance or 1.0, np.empty((0, 2), int))
        return {"certificate": Certificate(problem, problem.solve()), "family": problem.family}
    family = choice.best.warp.fitter.family if choice.best else exploration.families.families[0]
    pose = choice.best.pose if choice.best else exploration.best
    evidence = pose.evidence / np.log(10) if pose and np.isfinite(pose.evidence) else None
    return {
        "certificate": choice.certificate or _last_word(exploration),
        "family": family,
        "tolerances": exploration.tolerances,
        "evidence": evidence,
    }


def _last_word(exploration: Exploration) -> Certificate:
    if searches := exploration.rast.searches:
        return max(searches, key=lambda each: (each.match.status == "stopped", each.match.score))
    pairing, family = exploration.pairing, exploration.families.families[0]
    listed = pairing.candidates() if isinstance(pairing, CandidatePairing) else None
    return Certificate.not_begun(
        problem_for(exploration.representation, exploration.options, family, exploration.tolerances[0], listed)
    )


def _pose(choice: Choice) -> dict[str, Any]:
    if (best := choice.best) is None:
        return {}
    unit, other = float(best.representation.after[0, 0]), choice.rival or next(iter(choice.others), None)
    rival = other and Rival(other.matrix, len(other.pairs), rms(other.residuals) * unit, other is choice.rival)
    if choice.outcome != "found":
        return {"agreement": best.agreement, "rival": rival}
    return {
        "matrix": best.matrix,
        "parameters": dict(zip(best.warp.fitter.family.ranges, best.warp.parameters.tolist(), strict=True)),
        "mirrored": best.representation.mirrored,
        "pairs": best.pairs,
        "tolerance": best.radius * unit,
        "error": best.error * unit,
        "agreement": best.agreement,
        "rival": rival,
    }


def _notes(choice: Choice, inputs: tuple[Input, Input]) -> Iterator[str]:
    exploration, best = choice.explorations[0], choice.best
    pairing, options = exploration.pairing, exploration.options
    if any(SKY_COLUMN.search(each.reading.summary) for each in inputs):
        yield "RA and Dec are not in a plane: project them first, as the manual does under 'Sky coordinates'"
    if choice.outcome == "found" and exploration.clock():
        yield "the search was stopped, so a second motion or a better mirror image may have been missed"
    if options.preset:
        yield "the pose, ranges and certificate are in the preset's frame: rescaled, and centred on each image"
    if best and choice.outcome == "found" and _fits_poorly(best) and not options.states_family:
        yield f"most of the error is a smooth deformation of {best.misfit:.2g} rms, which no matrix can follow"
    if choice.outcome == "found" and any(not other.moves for other in choice.others):
        yield "the points that stay where they are were taken to be fixed to the sensor"
    is_plain_list = isinstance(inputs[0], PointList) and not isinstance(pairing, CandidatePairing)
    for name, in_use, distinct in zip(
        ("reference", "scene"), pairing.in_use, (pairing.reference, pairing.scene), strict=True
    ):
        if is_plain_list and (left_out := in_use.sum() - len(distinct)):
            yield f"{left_out} of the {name}'s {in_use.sum()} points are repeats or strays, which guided no choice"
