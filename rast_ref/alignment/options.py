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
from rast_ref.alignment import defaults
from rast_ref.alignment.pairing import Pairer
from rast_ref.errors import RastError
from rast_ref.interfaces import Family, Feature, Quality, Quantizer
from rast_ref.options import require_positive
from rast_ref.registry import Plugin, Registry

DEFAULT_NAMES = {"feature": "blobs", "quantizer": "lbg", "family": "rst", "quality": "bounded"}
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
        if self.tolerance is not None:
            require_positive("tolerance", self.tolerance)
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
        return self.registry.find(kind, base if isinstance(base, str) else self.registry.describe(base)[0])

    def build(self, kind: str) -> Any:
        """Give the feature, quantizer, family or quality, with the caller's settings."""
        base, settings = self._base(kind), self.settings.get(kind, {})
        if isinstance(base, str):
            return self.plugin(kind).create(settings)
        return self.plugin(kind).create({**self.registry.describe(base)[1], **settings}) if settings else base

    def family_for(self, pairer: Pairer, margin: float) -> Family:
        """A family given by name takes its scale from the data; an instance is searched as it is."""
        if isinstance(self._base("family"), str):
            return defaults.family_for(self.plugin("family"), self.settings.get("family", {}), pairer, margin)
        family: Family = self.build("family")
        return family

    @cached_property
    def stated_tolerance(self) -> float | None:
        """The tolerance that the caller gave: by itself, in a quality, or in a preset."""
        if self.tolerance is not None:
            return float(self.tolerance)
        if self._quality_has_size:
            return float(self.build("quality").reach)
        return pipeline.preset(self.preset).quality.reach if self.preset else None

    def quality_for(self, tolerance: float) -> Quality:
        if not self._quality_has_size:
            return defaults.quality_for(self.plugin("quality"), self.settings.get("quality", {}), tolerance)
        quality: Quality = self.build("quality")
        return quality

    @property
    def _quality_has_size(self) -> bool:
        if not (self.quality is None or isinstance(self.quality, str)):
            return True
        return defaults.size_option(self.plugin("quality")) in (None, *self.settings.get("quality", {}))

    def _base(self, kind: str) -> Any:
        """The name or instance that the caller gave, or else the preset's instance, or else the default name."""
        given = getattr(self, kind)
        if self.preset is None:
            return DEFAULT_NAMES[kind] if given is None else given
        preset = getattr(pipeline.preset(self.preset), kind)
        return preset if given is None or given == self.registry.describe(preset)[0] else given
