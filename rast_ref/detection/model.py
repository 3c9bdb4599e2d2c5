"""What `train` learns: a codebook, references, a threshold and perhaps a template."""

from dataclasses import dataclass, replace

from rast_ref.detection.interface import Detector
from rast_ref.detection.paper import PaperDetector
from rast_ref.detection.references import Reference, spread
from rast_ref.detection.template import Template, TemplateDetector
from rast_ref.interfaces import Codebook, Matcher
from rast_ref.options import require_whole
from rast_ref.pipeline import Preset


@dataclass(frozen=True, eq=False)
class Model:
    """All that `detect` needs. An image shows the object if its score exceeds the threshold.

    The score is that of the template's best match, or without a template the paper's mean over the references. With a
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
    def detector(self) -> Detector:
        if self.template and self.matcher is None:
            return TemplateDetector(self.preset, self.codebook, self.references, self.groups, self.template)
        return PaperDetector(self.preset, self.codebook, self.references, self.groups, self.matcher)

    def with_references(self, count: int | None) -> "Model":
        """Keep at most `count` references, evenly spread. Without a template, fewer are faster and less accurate."""
        if count is not None:
            require_whole("references", count, 1)
        return replace(self, references=tuple(spread(self.references, count)))
