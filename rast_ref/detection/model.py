"""What `train` learns: a codebook, references, a threshold and perhaps a template."""

import io
import math
from dataclasses import dataclass, replace

from PIL import Image

from rast_ref.decisions import BestHalf, Pooled
from rast_ref.detection.finder import Finder
from rast_ref.detection.template import Seen, Template
from rast_ref.files.images import read_grey
from rast_ref.interfaces import Codebook, Matcher
from rast_ref.options import require_whole
from rast_ref.pipeline import Frame, Preset
from rast_ref.points import Floats, Points

PICTURE_HEIGHT = 120  # a copy is not shrunk below this, even if the feature works on a smaller one


@dataclass(frozen=True, eq=False)
class Reference:
    """One training image of the object."""

    name: str
    digest: str  # of the training image, so that it is known when it comes again
    frame: Frame
    points: Points  # in the working frame
    png: bytes  # a grey copy, shrunk about its centre by `shrink`
    seen: Seen | None = None  # where the model's template lies in it

    @property
    def shrink(self) -> float:
        return max(1.0, min(self.frame.pixel_size, self.frame.height / PICTURE_HEIGHT))

    def picture(self) -> Floats:
        return read_grey(Image.open(io.BytesIO(self.png), formats=["PNG"]))


@dataclass(frozen=True, eq=False)
class Model:
    """All that `detect` needs. An image shows the object if its score exceeds the threshold.

    The score is the template's best match, or without a template the paper's mean over the references. With a
    `matcher` it is always that mean, and the matcher's similarity stands in for the score of the preset's search.
    """

    preset: Preset
    codebook: Codebook
    references: tuple[Reference, ...]
    threshold: float
    groups: int  # how many groups of features (patch sizes) the training images had
    matcher: Matcher | None = None
    template: Template | None = None

    @property
    def best_half(self) -> BestHalf:
        return self.preset.decision if isinstance(self.preset.decision, BestHalf) else BestHalf()

    def finder(self, threshold: float = math.inf) -> Finder | None:
        """Give the search for the template, if that is how this model scores an image."""
        if self.template is None or self.matcher is not None or not isinstance(self.preset.decision, Pooled):
            return None
        return Finder(self.preset, self.preset.decision, self.codebook, self.template, threshold)

    def with_references(self, count: int | None) -> "Model":
        """Keep at most `count` references, evenly spread. Without a template, fewer are faster and less accurate."""
        return replace(self, references=tuple(self.references[k] for k in spread(len(self.references), count)))


def spread(length: int, count: int | None) -> list[int]:
    """Choose up to `count` indices evenly, since neighbours in a folder tend to be alike. None takes all.

    >>> spread(10, 3)
    [0, 3, 6]
    """
    if count is None:
        return list(range(length))
    require_whole("references", count, 1)
    return [k * length // min(count, length) for k in range(min(count, length))]
