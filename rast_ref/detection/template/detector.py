"""The template behind the detectors' interface, and its preset."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, cast

import numpy as np

from rast_ref.decisions import Pooled
from rast_ref.detection.examples import Examples, Sampling
from rast_ref.detection.interface import Location, Outcome
from rast_ref.detection.references import Placement, Reference
from rast_ref.detection.roc import Roc
from rast_ref.detection.running import Arrays, Job
from rast_ref.detection.sources import Source, Unreadable
from rast_ref.detection.template.pyramid import Pyramid
from rast_ref.detection.template.searching import TemplateSearch, placements
from rast_ref.detection.template.template import Template
from rast_ref.detection.template.training import choose_threshold, learn_template
from rast_ref.families import RST
from rast_ref.features.grid import GradientGrid
from rast_ref.interfaces import Codebook
from rast_ref.pipeline import Preset
from rast_ref.qualities import Bounded
from rast_ref.quantizers.lbg import LBG

POOLED = Preset(
    GradientGrid(),
    LBG(dimensions=32, dropped=0, clusters=1024, labels_per_descriptor=2, iterations=4),
    RST(angle=0, scale=1),  # the pyramid covers the scales
    Bounded(9.2),  # no three points of the feature's grid lie on a circle of this radius, so ties are rare
    Pooled(),
)


@dataclass(frozen=True, eq=False)
class TemplateDetector:
    preset: Preset
    codebook: Codebook
    references: tuple[Reference, ...]
    groups: int
    template: Template

    # Further views keep a codebook from giving each of a few images clusters of its own.
    sampling: ClassVar[Sampling] = Sampling(120_000, zooms=(1.26, 1.6, 2.0, 0.8))
    leaves_one_out: ClassVar[bool] = False

    @classmethod
    def train(cls, examples: Examples, false_alarms: float | None, job: Job) -> tuple["TemplateDetector", float, Roc]:
        codebook, references = examples.quantize(job)
        template, placed, roc = learn_template(Pyramid(examples.preset, codebook), examples, job)
        references = tuple(replace(r, placement=placed[s]) for r, s in zip(references, examples.kept, strict=True))
        detector = cls(examples.preset, codebook, references, examples.groups, template)
        return detector, choose_threshold(roc, false_alarms), roc

    def score(self, sources: Sequence[Source], job: Job) -> Iterator[Outcome | Unreadable]:
        return (found if isinstance(found, Unreadable) else _outcome(found) for found in self._search(sources, job))

    def locate(self, sources: Sequence[Source], threshold: float, job: Job) -> Iterator[Outcome | Unreadable]:
        """Find every instance. A reference's similarity is how much of its window it shares with the best one."""
        known = [cast(Placement, reference.placement) for reference in self.references]
        for found in self._search(sources, job, threshold):
            if isinstance(found, Unreadable):
                yield found
                continue
            similarities, locations = [], []
            for k, placement in enumerate(placements(found)):
                similarities.append([placement.similarity(other) for other in known])
                nearest = int(np.argmax(similarities[k]))
                matrix = placement.pose @ np.linalg.inv(known[nearest].pose)
                score, box = float(found["scores"][k]), tuple(found[f"{k}/box"].tolist())
                locations.append(Location(score, box, self.references[nearest], matrix, found[f"{k}/points"]))
            yield _outcome(found, similarities[0] if similarities else [0.0] * len(known), locations)

    def _search(
        self, sources: Sequence[Source], job: Job, threshold: float = math.inf
    ) -> Iterator[Arrays | Unreadable]:
        search = TemplateSearch(Pyramid(self.preset, self.codebook), self.template)
        return job.map(search.instances, [(source, threshold) for source in sources], "Matching")


def _outcome(found: Arrays, similarities: Sequence[float] = (), locations: Sequence[Location] = ()) -> Outcome:
    searches, unproved = found["searches"].tolist()
    return Outcome(float(found["scores"].max(initial=0)), searches, unproved, similarities, locations)
