"""What `align` returns."""

import html
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rast_ref.alignment.certificate import Certificate, Problem
from rast_ref.alignment.reading import Reading
from rast_ref.alignment.report import report
from rast_ref.interfaces import Family
from rast_ref.points import Floats, Integers, ending_in_one, transform
from rast_ref.search import Match

Verdict = Literal["found", "no_match", "gave_up", "ambiguous", "undetermined"]


@dataclass(frozen=True, eq=False)
class Rival:
    """Another pose that is better than chance."""

    matrix: Floats
    matched: int
    rms: float
    shares_points: bool  # it competes for the same points; otherwise it is a second motion, of other points


@dataclass(frozen=True, eq=False, kw_only=True)
class Alignment:
    """The answer in the caller's units and rows, and the certificate behind it.

    The verdict is "no_match" when no pose passed the tests, "gave_up" when the effort or the time ran out first,
    "ambiguous" when two poses match the same points equally well, and "undetermined" when the matched points do not
    fix the pose. The message gives the cause, and the advice a next step.
    """

    verdict: Verdict
    message: str
    advice: str = ""
    reference_xy: Floats  # (n, 2) the points, or the features of an image, that `pairs` indexes
    scene_xy: Floats  # (m, 2)
    certificate: Certificate
    family: Family  # with its ranges
    tolerances: tuple[float, ...] = ()  # at which the search looks for a match
    matrix: Floats | None = None  # 3x3, reference to scene; None unless found
    parameters: dict[str, float] | None = None  # the family's, by name; after the flip, if mirrored
    mirrored: bool = False
    pairs: Integers = field(default_factory=lambda: np.empty((0, 2), int))  # (k, 2), one to one
    tolerance: float | None = None  # the distance within which points were paired
    error: float | None = None  # the expected rms error of the matrix over the overlap, in scene units
    agreement: float | None = None  # the share of the overlap that agrees with the best pose
    evidence: float | None = None  # unrelated sets match this well with a probability below 10 ** -evidence
    rival: Rival | None = None
    notes: tuple[str, ...] = ()
    shapes: tuple[tuple[int, ...], tuple[int, ...]] | None = None  # (height, width) of two images
    inputs: tuple[Reading, Reading] = (Reading(), Reading())  # which columns, page or channel were read
    frames: tuple[Floats, Floats] = field(default_factory=lambda: (np.eye(3), np.eye(3)))

    @property
    def problem(self) -> Problem:
        """The arguments of the search that `match` reports on."""
        return self.certificate.problem

    @property
    def match(self) -> Match:
        """What the search proves about `problem`. Where the verdict did not need it, it runs when first asked for."""
        return self.certificate.match

    @property
    def family_name(self) -> str:
        return type(self.family).__name__.lower()

    @property
    def found(self) -> bool:
        return self.verdict == "found"

    @property
    def inverse(self) -> Floats | None:
        """3x3, scene to reference."""
        return None if self.matrix is None else ending_in_one(np.linalg.inv(self.matrix))

    @property
    def residuals(self) -> Floats:
        """(k,) the distance in the scene between the points of each pair."""
        if self.matrix is None:
            return np.empty(0)
        errors = transform(self.matrix, self.reference_xy[self.pairs[:, 0]]) - self.scene_xy[self.pairs[:, 1]]
        return np.hypot(errors[:, 0], errors[:, 1])

    @property
    def rms(self) -> float | None:
        return float(np.sqrt(np.mean(self.residuals**2))) if self.found else None

    @property
    def searched_matrix(self) -> Floats | None:
        """`match.matrix` in the caller's coordinates. They differ from the problem's under a preset or a mirror."""
        before, after = self.frames
        return None if self.match.matrix is None else ending_in_one(after @ self.match.matrix @ before)

    def __repr__(self) -> str:
        return f"<Alignment: {self.message}>"

    def _repr_html_(self) -> str:
        """Show the whole report in a notebook."""
        return f"<pre>{html.escape(report(self))}</pre>"
