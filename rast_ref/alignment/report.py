"""An alignment in words."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, get_type_hints

import numpy as np

from rast_ref.errors import printable
from rast_ref.interfaces import Family
from rast_ref.points import Floats
from rast_ref.registry import Option

if TYPE_CHECKING:
    from rast_ref.alignment.result import Alignment

PROVED = {
    "optimal": "no pose scores above {score:g}",
    "unresolved": "score {score:g}; nothing scores above {bound:g}",
    "stopped": "score {score:g} when the search stopped; nothing scores above {bound:g}",
    "no_match": "nothing scores {least:g} or more",
}


def report(result: "Alignment", verbose: bool = False) -> str:
    """Give the verdict, and under it one labelled line for each fact. `verbose` adds the search's details."""
    lines = [
        *_answer(result),
        *(_details(result) if verbose else ()),
        *([("next", result.advice)] * bool(result.advice)),
    ]
    return "\n".join([printable(result.message), *(f"  {label:12} {text}" for label, text in lines)])


def _answer(result: "Alignment") -> Iterator[tuple[str, str]]:
    if result.matrix is not None and result.parameters is not None:
        values = _values(result.family, {name: (value, value) for name, value in result.parameters.items()}, 9)
        yield "pose", f"{result.family_name}: {values}"
        yield from _rows("matrix", result.matrix)
        unit = "pixels" if result.shapes else "scene units"
        is_exact = (result.rms or 0) < 1e-9 * np.ptp(result.scene_xy[result.pairs[:, 1]])
        expected = f"about {result.error:.2g} {unit}, rms over the overlap; paired points are {result.rms:.3g} apart"
        yield "error", "none: the pairs fit exactly" if is_exact else expected
    if result.agreement is not None:
        yield "agreement", f"{result.agreement:.0%} of the overlap"
    if rival := result.rival:
        pairs = f"{rival.matched} pairs at rms {rival.rms:.2g}"
        yield (
            ("rival", f"another pose for the same points: {pairs}")
            if rival.shares_points
            else ("also", f"other points move otherwise: {pairs}")
        )
        yield from _rows("", rival.matrix)
    for role, reading in zip(("reference", "scene"), result.inputs, strict=True):
        if reading.summary:
            yield role, reading.summary
    for note in result.notes:
        yield "note", note


def _details(result: "Alignment") -> Iterator[tuple[str, str]]:
    match, problem = result.match, result.problem
    if result.found:
        yield (
            "residuals",
            f"rms {result.rms:.3g}, largest {result.residuals.max():.3g}, paired within {result.tolerance:.3g}",
        )
    if result.evidence is not None:
        yield "evidence", f"{result.evidence:.1f} (log10 of the odds against chance; above 0 is significant)"
    if result.tolerances:
        yield "ranges", _values(result.family, result.family.ranges, 4)
        yield "tolerances", ", ".join(f"{tolerance:.3g}" for tolerance in result.tolerances)
        yield "search", PROVED[match.status].format(score=match.score, bound=match.upper_bound, least=problem.min_score)
        possible = len(problem.reference) * len(problem.scene)
        yield "", f"within {problem.quality.reach:.3g}, over {problem.covers}: {problem.size:,} of {possible:,}"
        if problem.family.ranges != result.family.ranges:
            yield "", f"for {_values(problem.family, problem.family.ranges, 4)}"
        yield "", "this bounds a score; it does not prove that a pose is right"


def angles_of(family: Family) -> set[str]:
    """Name the parameters that people read in degrees."""
    hints = get_type_hints(type(family), include_extras=True)
    return {name for name, hint in hints.items() if Option(name, None, hint).is_angle}


def _values(family: Family, ranges: Mapping[str, tuple[float, float]], digits: int) -> str:
    angles, parts = angles_of(family), []
    for name, ends in ranges.items():
        is_angle = name in angles
        low, high = (f"{end:.{digits}g}" for end in (np.degrees(ends) if is_angle else ends))
        span = "any" if np.isinf(ends).all() else low if low == high else f"{low} to {high}"
        parts.append(f"{name} {span}{' degrees' * is_angle}")
    return ", ".join(parts)


def _without_rounding_errors(matrix: Floats) -> Floats:
    """Show as 0 what is far too small beside the largest entry of its kind: of the linear part, or the translation."""
    shown, linear = matrix.copy(), np.abs(matrix[:2, :2]).max()
    shown[:2][np.abs(matrix[:2]) < 1e-10 * np.array([linear, linear, np.abs(matrix[:2]).max()])] = 0
    return shown


def _rows(label: str, matrix: Floats) -> Iterator[tuple[str, str]]:
    for number, row in enumerate(_without_rounding_errors(matrix)):
        yield "" if number else label, " ".join(f"{value + 0:17.12g}" for value in row)
