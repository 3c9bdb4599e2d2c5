"""The options of `align`, checked once."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, Literal

from numpy.typing import ArrayLike

from rast_ref import pipeline
from rast_ref.alignment import constants as c
from rast_ref.errors import RastError
from rast_ref.families import RST
from rast_ref.features.blobs import Blobs
from rast_ref.interfaces import Family, Feature, Features, Quality, Quantizer
from rast_ref.options import require_positive
from rast_ref.points import Points
from rast_ref.qualities import Bounded
from rast_ref.quantizers.lbg import LBG
from rast_ref.registry import Plugin, Registry

DEFAULT_NAMES = {"feature": "blobs", "quantizer": "lbg", "family": "rst", "quality": "bounded"}
DEFAULT_CLASSES = {"feature": Blobs, "quantizer": LBG, "family": RST, "quality": Bounded}
METHODS = {"feature": "extract", "quantizer": "labels", "family": "enclose", "quality": "reach"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """The keywords of `align`, whose docstring explains them."""

    family: str | Family | None = None
    quality: str | Quality | None = None
    feature: str | Feature | None = None
    quantizer: str | Quantizer | None = None
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    preset: str | None = None
    tolerance: float | None = None
    angle_tolerance: float | None = None
    undirected: bool = False
    mirror: bool = False
    candidates: ArrayLike | None = None
    paired: bool = False
    columns: Any = None
    scene_columns: Any = None
    angle_column: str | int | None = None
    scene_angle_column: str | int | None = None
    angle_unit: Literal["degrees", "radians"] | None = None
    error_column: str | int | None = None
    page: int | None = None
    scene_page: int | None = None
    channel: int | None = None
    scene_channel: int | None = None
    reference_mask: Any = None
    scene_mask: Any = None
    effort: float = 1.0
    time_limit: float | None = None
    stop: Callable[[], bool] | None = None

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Options":
        known = [option.name for option in dataclasses.fields(cls)]
        if unknown := sorted(set(keywords) - set(known)):
            raise RastError(f"align has no option '{unknown[0]}': it has {', '.join(known)}")
        return cls(**keywords)

    def __post_init__(self) -> None:
        require_positive("effort", self.effort)
        for name in ("tolerance", "angle_tolerance"):
            if getattr(self, name) is not None:
                require_positive(name, getattr(self, name))
        if self.time_limit is not None and not (isinstance(self.time_limit, Real) and 0 <= self.time_limit <= math.inf):
            raise RastError(f"time_limit is {self.time_limit!r}: give a number of seconds, 0 or more")
        if self.angle_unit not in (None, "degrees", "radians"):
            raise RastError(f"angle_unit is {self.angle_unit!r}: give 'degrees' or 'radians'")
        if self.paired and self.candidates is not None:
            raise RastError("both paired and candidates say which points may match: give one of them")
        if unknown := sorted(set(self.settings) - set(METHODS)):
            raise RastError(f"settings has the key '{unknown[0]}': its keys are {', '.join(METHODS)}")
        for kind, method in METHODS.items():
            given = getattr(self, kind)
            if isinstance(given, type) or not (given is None or isinstance(given, str) or hasattr(given, method)):
                raise RastError(f"{kind} is {given!r}: give a name, such as '{DEFAULT_NAMES[kind]}', or an instance")
            if isinstance(given, str):
                self.plugin(kind)
        if self.tolerance is not None and self._quality_has_size:
            raise RastError("both the tolerance and the quality say how near a match must be: give one of them")

    @cached_property
    def registry(self) -> Registry:
        return Registry()

    def plugin(self, kind: str) -> Plugin:
        """Give the plugin of a kind that is in use."""
        base = self._base(kind)
        if getattr(self, kind) is None and self.preset is None:  # spares a look at every installed package
            return Plugin(kind, base, DEFAULT_CLASSES[kind], "rast-ref")
        return self.registry.find(kind, base if isinstance(base, str) else self.registry.describe(base)[0])

    def build(self, kind: str) -> Any:
        """Give the feature, quantizer, family or quality, with the caller's settings."""
        base, settings = self._base(kind), self.settings.get(kind, {})
        if isinstance(base, str):
            return self.plugin(kind).create(settings)
        return self.plugin(kind).create({**self.registry.describe(base)[1], **settings}) if settings else base

    @property
    def states_family(self) -> bool:
        """Did the caller choose the family, by naming it or any of its ranges?"""
        return self.family is not None or bool(self.preset or self.settings.get("family"))

    @property
    def family_has_ranges(self) -> bool:
        """An instance is searched as it is. A family given by name takes ranges from the data."""
        return not isinstance(self._base("family"), str)

    @property
    def states_feature(self) -> bool:
        named = self.feature is not None or self.quantizer is not None or self.preset is not None
        return named or bool(self.settings.get("quantizer"))

    def pairs_by_label(self, features: Features) -> bool:
        """Do features pair by a codebook's labels, rather than each with the most alike?"""
        return bool(self.preset or self.quantizer or self.settings.get("quantizer") or features.angle is None)

    def directions(self, reference: Points, scene: Points) -> dict[str, Any]:
        """Give the rule for the points' directions, which count whenever both sets have them."""
        have_angles = reference.angles is not None and scene.angles is not None
        if self.angle_tolerance is not None and not have_angles:
            raise RastError("angle_tolerance compares directions: give both sets angles, or an angle column")
        tolerance = (self.angle_tolerance or c.ANGLE_TOLERANCE) if have_angles else None
        return {"angle_tolerance": tolerance, "undirected": bool(self.undirected)}

    @cached_property
    def stated_tolerance(self) -> float | None:
        """The tolerance that the caller gave: by itself, in a quality, or in a preset."""
        if self.tolerance is not None:
            return float(self.tolerance)
        if self._quality_has_size:
            return float(self.build("quality").reach)
        return pipeline.preset(self.preset).quality.reach if self.preset else None

    def quality_for(self, tolerance: float) -> Quality:
        """Give the caller's quality, with a reach of the tolerance unless it has one of its own."""
        if self._quality_has_size:
            quality: Quality = self.build("quality")
            return quality
        plugin, settings = self.plugin("quality"), self.settings.get("quality", {})
        size = _size_option(plugin) or ""
        sized: Quality = plugin.create({**settings, size: tolerance / plugin.create({**settings, size: 1.0}).reach})
        if not math.isclose(sized.reach, tolerance, rel_tol=c.EXACT):
            raise RastError(
                f"the reach of the quality '{plugin.name}' does not follow its option '{size}': set that option"
            )
        return sized

    @property
    def _quality_has_size(self) -> bool:
        if not (self.quality is None or isinstance(self.quality, str)):
            return True
        return _size_option(self.plugin("quality")) in (None, *self.settings.get("quality", {}))

    def _base(self, kind: str) -> Any:
        """The name or instance that the caller gave, or else the preset's instance, or else the default name."""
        given = getattr(self, kind)
        if self.preset is None:
            return DEFAULT_NAMES[kind] if given is None else given
        preset = getattr(pipeline.preset(self.preset), kind)
        return preset if given is None or given == self.registry.describe(preset)[0] else given


def _size_option(plugin: Plugin) -> str | None:
    """Name the option that sets a quality's reach: its first required one, or else its first."""
    required = [option for option in plugin.options if option.default is dataclasses.MISSING]
    return next((option.name for option in required or plugin.options), None)
