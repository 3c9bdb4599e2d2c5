"""The families and ranges that `align` takes from the data when the caller leaves them out."""

import contextlib
import dataclasses
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.options import Options
from rast_ref.alignment.ranges import Limits
from rast_ref.alignment.verification.family import Families
from rast_ref.alignment.verification.pairing import Pairing
from rast_ref.errors import RastError
from rast_ref.families import RST, Affine, Homography
from rast_ref.families.ranges import Ends
from rast_ref.interfaces import Family


def scale_range(pairing: Pairing, margin: float) -> Ends:
    """Span the ratio of the sets' sizes, right if both cover one field, and of their spacings, right for a crop."""
    ratios = pairing.scene.radius / pairing.reference.radius, pairing.scene.spacing / pairing.reference.spacing
    return min(ratios) / margin, max(ratios) * margin


def families(options: Options, pairing: Pairing, margin: float) -> Families:
    """Give the caller's family, with the ranges that are left out; or with none stated, RST, affine and homography."""
    stated = options.settings.get("family", {})
    if options.family_has_ranges:
        return Families([options.build("family")], lambda _: None)
    classes = [options.plugin("family").cls] if options.states_family else [RST, Affine, Homography]
    create = options.plugin("family").create if options.states_family else None
    chosen = [_chosen_options(cls, pairing, margin, stated) | dict(stated) for cls in classes]
    made = [create(each) if create else cls(**each) for cls, each in zip(classes, chosen, strict=True)]
    return Families(made, partial(_widened, stated))


def limits(options: Options, pairing: Pairing, margin: float) -> Limits:
    return Limits.of(families(options, pairing, margin).families[0], scale_range(pairing, margin))


def _chosen_options(cls: type[Any], pairing: Pairing, margin: float, stated: Mapping[str, Any]) -> dict[str, Any]:
    chosen: dict[str, Any] = {"scale": scale_range(pairing, margin)}
    if not getattr(cls, "linear", False) and not {"tx", "ty"} & set(stated):
        chosen["pivot"] = pairing.reference.centre.real, pairing.reference.centre.imag
    if cls is Affine:
        chosen["shear"] = -c.SHEAR, c.SHEAR
    if cls is Homography:
        xy = pairing.points[0].xy[~pairing.is_far]
        chosen["tilt"] = Homography.widest_tilt(xy, stated.get("pivot", chosen.get("pivot", (0, 0))))
    return {field.name: chosen[field.name] for field in dataclasses.fields(cls) if field.name in chosen}


def _widened(stated: Mapping[str, Any], family: Any) -> Family | None:
    """Widen each range of scale, shear or stretch that the caller left out, as far as the family allows."""
    wider = family
    for name in {field.name for field in dataclasses.fields(family)} & {"scale", "shear", "stretch"} - set(stated):
        if np.shape(ends := getattr(family, name)) == (2,):
            low = ends[0] / c.WIDER if name == "scale" else ends[0] * c.WIDER
            with contextlib.suppress(RastError):
                wider = dataclasses.replace(wider, **{name: (low, ends[1] * c.WIDER)})
    return None if wider is family else wider
