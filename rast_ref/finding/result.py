"""What `find` returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, overload

from PIL import Image

from rast_ref.files.images import ImageSource
from rast_ref.points import Booleans, Floats


@dataclass(frozen=True, eq=False)
class Instance:
    """One copy of the part."""

    matrix: Floats = field(repr=False)  # 3x3, from the template's pixels to the scene's
    x: float  # where the centroid of the outline lies in the scene
    y: float
    angle: float | None  # radians, from +x towards +y; None for a round part
    scale: float
    share: float  # of the outline that was seen, from 0 to 1
    residual: float  # the root mean square distance, in the scene's pixels, from the seen outline to the scene's edges
    symmetry: float  # how many turns leave the part the same: 1 if none does but the whole turn, infinity if all do
    outline: Floats = field(repr=False)  # (n, 2) the outline's points in the scene
    is_seen: Booleans = field(repr=False)  # (n,)

    def as_dict(self) -> dict[str, Any]:
        """Give plain values for JSON. A round part has no angle and a symmetry of "round"."""
        return {
            "x": self.x,
            "y": self.y,
            "angle_degrees": None if self.angle is None else math.degrees(self.angle),
            "scale": self.scale,
            "share": self.share,
            "residual": self.residual,
            "symmetry": "round" if math.isinf(self.symmetry) else int(self.symmetry),
            "matrix": self.matrix.tolist(),
        }


@dataclass(frozen=True, eq=False)
class Instances(Sequence[Instance]):
    """The copies in one scene, the best first.

    If `is_complete`, it is proved that every pose that reaches `min_share` on the searched points was examined.
    What is listed of those is decided by fits and tests, not by proof. If it is not, a limit ended the
    search, and there may be more copies.
    """

    instances: tuple[Instance, ...]
    is_complete: bool
    min_share: float
    tolerance: float  # a point of an outline was seen if an edge lay within this many of the scene's pixels
    angles: tuple[float, float]  # the ranges that were searched
    scales: tuple[float, float]
    rejected: int  # poses that reached min_share, but fit no better than chance or far worse than the copies

    def __len__(self) -> int:
        return len(self.instances)

    @overload
    def __getitem__(self, index: int) -> Instance: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Instance]: ...
    def __getitem__(self, index: int | slice) -> Instance | Sequence[Instance]:
        return self.instances[index]

    def __str__(self) -> str:
        """Give a table, with angles in degrees, and a line that says what is proved."""
        rows = [f"{'':>4} {'x':>9} {'y':>9} {'angle':>8} {'scale':>7} {'seen':>5} {'residual':>8}"] if self else []
        for number, each in enumerate(self, 1):
            angle = "-" if each.angle is None else f"{math.degrees(each.angle):z.2f}"
            place = f"{number:>4} {each.x:z9.2f} {each.y:z9.2f} {angle:>8}"
            rows.append(f"{place} {each.scale:7.4f} {each.share:5.0%} {each.residual:8.2f}")
        return "\n".join([*rows, self.summary()])

    def summary(self) -> str:
        count = {0: "No copy shows", 1: "1 copy shows"}.get(len(self), f"{len(self)} copies show")
        words = [f"{count} at least {self.min_share:.0%} of the outline, within {self.tolerance:.2g} px."]
        if self and (symmetry := self[0].symmetry) > 1:
            turn = "is round" if math.isinf(symmetry) else f"looks the same every {360 / symmetry:.4g} degrees"
            words.append(f"The part {turn}.")
        if self.rejected:
            matches = "1 match was" if self.rejected == 1 else f"{self.rejected} matches were"
            words.append(f"{matches} left out as chance or as another part.")
        if not self:
            is_any = self.angles[1] - self.angles[0] >= math.tau - 1e-9
            angles = "any angle" if is_any else f"{_span(*map(math.degrees, self.angles))} degrees"
            words.append(f"The part was sought at {angles} and a scale of {_span(*self.scales)}.")
            words.append("For other sizes, give a range with --scale (scale= in Python).")
        words.append("The search was complete." if self.is_complete else "A limit ended the search: there may be more.")
        return " ".join(words)

    def as_dict(self) -> dict[str, Any]:
        """Give plain values for JSON."""
        instances = [each.as_dict() for each in self]
        return {
            "complete": self.is_complete,
            "min_share": self.min_share,
            "tolerance": self.tolerance,
            "rejected": self.rejected,
            "instances": instances,
        }

    def overlay(self, scene: ImageSource) -> Image.Image:
        """Draw each outline on the scene, numbered: green where it was seen, and magenta where it was not."""
        from rast_ref.finding.overlay import draw_outlines

        return draw_outlines(scene, [(each.outline, each.is_seen) for each in self])


def _span(low: float, high: float) -> str:
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"
