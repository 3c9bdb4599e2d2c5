"""A search problem, and its JSON form. docs/specification.md says what each field means."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rast_ref.errors import RastError, naming
from rast_ref.families import RST, Affine
from rast_ref.options import require_positive
from rast_ref.oracle.documents import VERSION, Document, array, choice, fields, number, require_header, shown
from rast_ref.points import Booleans, Integers, Points

SEARCH_TASKS = ("match", "best_matches", "bound")
FAMILIES: dict[str, type[RST | Affine]] = {"rst": RST, "affine": Affine}
QUALITY_FIELDS = {"bounded": ("tolerance",), "gaussian": ("sigma", "cutoff")}
LARGE = 32_767  # the most points that a 16-bit index can number
SUM_ROUNDING = 1e-12  # a score that falls short of min_score by this share reaches it


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    id: str | int | None = None
    task: str = "match"
    family: str = "rst"
    ranges: dict[str, tuple[float, float]]  # every parameter of the family; tx and ty may be (-inf, inf)
    pivot: tuple[float, float] = (0.0, 0.0)
    reach: float  # the tolerance, or sigma * cutoff
    sigma: float | None = None  # None for the bounded quality
    cutoff: float = 3.0
    angle_tolerance: float | None = None
    undirected: bool = False
    count: str = "reference"
    min_score: float = 1.0
    accuracy: float
    gap: float = 0.01
    k: int | None = None
    max_boxes: int | None = None
    reference: Points
    scene: Points
    candidates: Integers | None = None

    @property
    def quality(self) -> str:
        return "bounded" if self.sigma is None else "gaussian"

    @property
    def allowed_gap(self) -> float:
        return 0.0 if self.sigma is None else self.gap

    @property
    def least_score(self) -> float:
        """The least score that reaches `min_score`."""
        return self.min_score * (1 - SUM_ROUNDING)

    @property
    def needs(self) -> set[str]:
        """What a port must declare to be given this problem."""
        return {self.task, self.family, self.quality, *(name for name, uses in OPTIONAL_FEATURES.items() if uses(self))}

    def keeping(self, side: str, keep: Booleans) -> "Problem":
        """Keep only some points of the "reference" or the "scene", and renumber the candidates."""
        changes: dict[str, Any] = {side: getattr(self, side).subset(keep)}
        if self.candidates is not None:
            column = ("reference", "scene").index(side)
            changes["candidates"] = pairs = self.candidates[keep[self.candidates[:, column]]]
            pairs[:, column] = (np.cumsum(keep) - 1)[pairs[:, column]]
        return replace(self, **changes)

    def with_columns(self, side: str, **columns: Any) -> "Problem":
        """Replace some columns of the "reference" or the "scene", such as xy or labels."""
        changes: dict[str, Any] = {side: Points(**vars(getattr(self, side)) | columns)}
        return replace(self, **changes)

    def document(self) -> Document:
        """Spell out every default, so that a port needs none."""
        sizes = {"tolerance": self.reach} if self.sigma is None else {"sigma": self.sigma, "cutoff": self.cutoff}
        document = {
            "version": VERSION,
            **{name: getattr(self, name) for name in ("id", "task", "family")},
            "ranges": {name: None if np.isinf(ends).all() else list(ends) for name, ends in self.ranges.items()},
            "pivot": list(self.pivot),
            "quality": self.quality,
            **sizes,
            "angle_tolerance": self.angle_tolerance,
            "undirected": None if self.angle_tolerance is None else self.undirected,
            **{name: getattr(self, name) for name in ("count", "min_score", "accuracy", "gap", "k", "max_boxes")},
            "reference": _points_document(self.reference),
            "scene": _points_document(self.scene),
            "candidates": None if self.candidates is None else self.candidates.tolist(),
        }
        return {name: value for name, value in document.items() if value is not None}


OPTIONAL_FEATURES: dict[str, Callable[[Problem], object]] = {
    "labels": lambda problem: problem.reference.labels is not None or problem.scene.labels is not None,
    "several_labels": lambda problem: any(
        points.labels is not None and points.labels.ndim == 2 for points in (problem.reference, problem.scene)
    ),
    "weights": lambda problem: problem.reference.weights is not None,
    "candidates": lambda problem: problem.candidates is not None,
    "distinct": lambda problem: problem.count == "distinct",
    "pivot": lambda problem: problem.pivot != (0, 0),
    "unlimited": lambda problem: np.isinf(problem.ranges["tx"] + problem.ranges["ty"]).any(),
    "max_boxes": lambda problem: problem.max_boxes is not None,
    "large_sets": lambda problem: max(len(problem.reference), len(problem.scene)) > LARGE,
    "angles": lambda problem: problem.reference.angles is not None or problem.scene.angles is not None,
    "undirected": lambda problem: problem.undirected,
    "tolerances": lambda problem: problem.reference.tolerances is not None,
}


def read_problem(document: Document) -> Problem:
    require_header(document)
    task = choice(document.get("task", "match"), "task", SEARCH_TASKS)
    quality = choice(document.get("quality", "bounded"), "quality", QUALITY_FIELDS)
    known = [
        *("version", "id", "task", "family", "ranges", "pivot", "quality", *QUALITY_FIELDS[quality], "count"),
        *("min_score", "accuracy", "gap", "max_boxes", "reference", "scene", "candidates", "angle_tolerance"),
        "undirected",
        *(["k"] if task == "best_matches" else []),
    ]
    given = fields(document, f"a {task} problem with the {quality} quality", known)
    family = choice(given.get("family", "rst"), "family", FAMILIES)
    sigma, cutoff = _positive(given, "sigma") if quality == "gaussian" else None, _positive(given, "cutoff", 3.0)
    reach = _positive(given, "tolerance") if sigma is None else sigma * cutoff
    reference = _read_points(given.get("reference"), "reference", ("xy", "labels", "weights", "angles", "tolerances"))
    scene = _read_points(given.get("scene"), "scene", ("xy", "labels", "angles"))
    if "angle_tolerance" in given and (reference.angles is None or scene.angles is None):
        raise RastError("there is an angle_tolerance: give angles in both the reference and the scene")
    if not isinstance(undirected := given.get("undirected", False), bool):
        raise RastError(f"undirected is {shown(undirected)}: give true or false")
    if "undirected" in given and "angle_tolerance" not in given:
        raise RastError("undirected has no effect without an angle_tolerance: give both or neither")
    if (gap := number(given.get("gap", 0.01), "gap", 0)) >= 1:
        raise RastError(f"gap is {gap}: give a fraction below 1, such as 0.01")
    least_factor = float(min(reference.tolerances)) if reference.tolerances is not None and len(reference) else 1.0
    return Problem(
        id=given.get("id"),
        task=task,
        family=family,
        ranges=_read_ranges(given.get("ranges", {}), FAMILIES[family]),
        pivot=tuple(array(given.get("pivot", [0, 0]), "pivot", 2).tolist()),
        reach=reach,
        sigma=sigma,
        cutoff=cutoff,
        angle_tolerance=number(given["angle_tolerance"], "angle_tolerance", 0) if "angle_tolerance" in given else None,
        undirected=undirected,
        count=choice(given.get("count", "reference"), "count", ("reference", "distinct")),
        min_score=number(given.get("min_score", 1), "min_score", 0),
        accuracy=_positive(given, "accuracy", reach * least_factor / 2000),
        gap=gap,
        k=number(given.get("k"), "k", 1, whole=True) if task == "best_matches" else None,
        max_boxes=number(given["max_boxes"], "max_boxes", 1, whole=True) if "max_boxes" in given else None,
        reference=reference,
        scene=scene,
        candidates=read_pairs(given["candidates"], "candidates", reference, scene) if "candidates" in given else None,
    )


def read_pairs(value: Any, name: str, reference: Points, scene: Points) -> Integers:
    pairs = array(value, name, None, 2, whole=True)
    if (outside := ((pairs < 0) | (pairs >= (len(reference), len(scene)))).any(axis=1)).any():
        sizes = f"{len(reference)} reference and {len(scene)} scene points"
        raise RastError(f"{name} has {pairs[outside][0].tolist()}, but there are {sizes}: count from 0")
    return pairs


def _positive(given: Document, name: str, default: float | None = None) -> float:
    value: float = number(given.get(name, default), name)
    require_positive(name, value)
    return value


def _read_ranges(value: Any, family: type[RST | Affine]) -> dict[str, tuple[float, float]]:
    ranges: dict[str, Any] = {
        name: tuple(array(ends, name, 2).tolist()) if isinstance(ends, list) else number(ends, name)
        for name, ends in fields(value, "ranges", family().ranges).items()
    }
    return family(**ranges).ranges


def _read_points(value: Any, name: str, known: tuple[str, ...]) -> Points:
    given = fields(value, name, known)
    with naming(name):
        if (labels := given.get("labels")) is not None:
            several = isinstance(labels, list) and any(isinstance(row, list) for row in labels[:1])
            labels = array(labels, "labels", *[None] * (1 + several), whole=True)
        columns = {key: array(column, key, None) for key, column in given.items() if key not in ("xy", "labels")}
        return Points(array(given.get("xy"), "xy", None, 2), labels, **columns)


def _points_document(points: Points) -> Document:
    return {name: column.tolist() for name, column in vars(points).items() if column is not None}
