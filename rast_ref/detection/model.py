"""A model, and its training. This is the one place that chooses between the two detectors."""

from dataclasses import dataclass, replace
from numbers import Real

from rast_ref.decisions import BestHalf, Pooled
from rast_ref.detection.examples import Examples
from rast_ref.detection.interface import Detector
from rast_ref.detection.paper import PaperDetector
from rast_ref.detection.references import Reference, spread
from rast_ref.detection.roc import Roc
from rast_ref.detection.running import Job, Run
from rast_ref.detection.sources import Images, Unreadable
from rast_ref.detection.template import POOLED, Template, TemplateDetector
from rast_ref.errors import RastError
from rast_ref.interfaces import Codebook, Matcher
from rast_ref.options import require_whole
from rast_ref.pipeline import Preset

DETECTORS: dict[str, type[Detector]] = {BestHalf.name: PaperDetector, Pooled.name: TemplateDetector}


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


@dataclass(frozen=True, eq=False)
class Training:
    """A model, and what it was made from."""

    model: Model
    objects: int  # how many images of each class were used; copies count once
    background: int
    roc: Roc  # of the training images, each scored without itself
    unreadable: tuple[Unreadable, ...]

    @property
    def misses(self) -> float:
        """The share of similar new objects to expect missed: (k + 1) / (n + 2), if cross-validation missed k of n."""
        tried = int(self.roc.objects.sum())
        return (self.roc.errors(self.model.threshold)[0] * tried + 1) / (tried + 2)


def train(
    objects: Images,
    background: Images,
    *,
    preset: Preset = POOLED,
    matcher: Matcher | None = None,
    references: int | None = None,
    false_alarms: float | None = None,
    run: Run | None = None,
) -> Training:
    """Train a detector on images that show the object, and images that do not.

    preset: the feature, quantizer, family, quality and decision rule.
    matcher: a way to compare feature sets that stands in for the search, on each reference in turn.
    references: keep only this many of the object images as references. A template is still learned from all.
    false_alarms: the share of new background images that may pass the threshold. By default it is 0.05, or less where
        the classes lie well apart.
    """
    if references is not None:
        require_whole("references", references, 2)
    if false_alarms is not None and not (isinstance(false_alarms, Real) and 0 < false_alarms < 1):
        raise RastError(f"false_alarms is {false_alarms!r}: give a share between 0 and 1, such as 0.01 for 1%")
    job, method = Job(run), DETECTORS[preset.decision.name] if matcher is None else PaperDetector
    examples = Examples.read((objects, background), preset, matcher, references, method.sampling, job)
    detector, threshold, roc = method.train(examples, false_alarms, job)
    job.finish()
    model = Model(threshold=threshold, **{name: value for name, value in vars(detector).items() if name[0] != "_"})
    return Training(model, len(examples.objects), len(examples.background), roc, tuple(examples.unreadable))
