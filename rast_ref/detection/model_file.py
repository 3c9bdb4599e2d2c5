"""The model file: one NumPy .npz archive of plain arrays, with a JSON header. docs/detection.md gives the layout."""

import dataclasses
import json
import math
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rast_ref.decisions import RULES, Pooled
from rast_ref.detection.calibration import Chance
from rast_ref.detection.model import Model
from rast_ref.detection.references import Placement, Reference
from rast_ref.detection.running import DAMAGE
from rast_ref.detection.template import MOST_PLACES, Layout, Template
from rast_ref.errors import RastError
from rast_ref.files.atomic import writing
from rast_ref.options import LARGEST
from rast_ref.pipeline import Frame, Preset
from rast_ref.points import Integers, Points
from rast_ref.registry import Registry

FORMAT, VERSION = "rast-ref model", 2  # format 1 has no "chance"
MOST_BYTES = 8 * 2**30  # unpacked; some 50,000 references
PRESET_KINDS = ("feature", "quantizer", "family", "quality")
FORMAT_1_OPTIONS = {"blobs": {"first_scale": 1.6, "spacing": 0.75, "robust": False}}  # which it implies, by plugin
Lengths = TypeVar("Lengths", Frame, Layout)


def save_model(model: Model, path: str | os.PathLike[str], registry: Registry | None = None) -> None:
    """Write a model, whole or not at all. Its plugins must be registered, since the file holds only their names."""
    registry = registry or Registry()
    plugins = {kind: getattr(model.preset, kind) for kind in PRESET_KINDS} | {"matcher": model.matcher}
    described = {kind: registry.describe(plugin) for kind, plugin in plugins.items() if plugin is not None}
    rule, template = model.preset.decision, model.template
    header = {
        "format": FORMAT,
        "version": VERSION,
        "plugins": {kind: {"name": name, "options": options} for kind, (name, options) in described.items()},
        "decision": {"rule": rule.name, "threshold": model.threshold, **dataclasses.asdict(rule)},
        "groups": model.groups,
        "references": [
            {"name": reference.name, "digest": reference.digest, "frame": dataclasses.asdict(reference.frame)}
            for reference in model.references
        ],
    }
    arrays: dict[str, Any] = {f"codebook/{name}": np.asarray(array) for name, array in model.codebook.items()}
    if pickled := [name for name, array in arrays.items() if array.dtype.hasobject]:
        raise RastError(f"cannot write {path}: {pickled[0]} holds Python objects; a quantizer must give plain arrays")
    if template:
        header["template"] = dataclasses.asdict(template.layout)
        header |= {"chance": dataclasses.asdict(template.chance)} if template.chance else {}
        arrays |= {f"template/{name}": getattr(template, name) for name in ("keys", "weights", "box")}
    arrays["header"] = np.frombuffer(json.dumps(header, default=lambda value: value.tolist()).encode(), np.uint8)
    for number, reference in enumerate(model.references):
        parts = vars(reference.points) | {"png": np.frombuffer(reference.png, np.uint8), "scales": reference.scales}
        parts |= vars(reference.placement) if reference.placement else {}
        arrays |= {f"references/{number}/{name}": array for name, array in parts.items() if array is not None}
    with writing(path) as file:
        np.savez_compressed(file, **arrays)


def load_model(path: str | os.PathLike[str], registry: Registry | None = None) -> Model:
    """Read a model. Nothing in the file is run: it can only name plugins that are installed."""
    try:
        arrays = _arrays(path)
        header = json.loads(arrays["header"].tobytes())
        if header["format"] != FORMAT:
            raise ValueError(header["format"])
        if header["version"] > VERSION:
            raise RastError(f"it has format {header['version']}, and this release reads {VERSION}: upgrade rast-ref")
        return _model(header, arrays, registry or Registry())
    except RastError as error:
        raise RastError(f"cannot use the model {path}: {error}") from error
    except DAMAGE as error:
        if isinstance(error, OSError) and error.filename:
            raise RastError(f"cannot read the model {path}: {error.strerror}; check the path") from error
        raise RastError(f"{path} is damaged, or is not a rast-ref model: copy it again, or train again") from error


def _arrays(path: str | os.PathLike[str]) -> dict[str, NDArray[Any]]:
    with zipfile.ZipFile(Path(path)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
            raise RastError(f"it unpacks to over {MOST_BYTES >> 30} GB: train with fewer references")
        if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in archive.infolist()):
            raise ValueError("a method of compression that NumPy does not write")
        if damaged := archive.testzip():
            raise ValueError(damaged)
    with np.load(path, allow_pickle=False) as archive:
        return dict(archive)


def _model(header: Any, arrays: Mapping[str, NDArray[Any]], registry: Registry) -> Model:
    plugins, implied = {}, FORMAT_1_OPTIONS if header["version"] == 1 else {}
    for kind, entry in dict(header["plugins"]).items():
        plugins[kind] = registry.create(kind, entry["name"], implied.get(entry["name"], {}) | dict(entry["options"]))
    stored = dict(header["decision"])
    rule, threshold = stored.pop("rule"), stored.pop("threshold")
    if rule not in RULES:
        raise RastError(f"this release has no decision rule '{rule}': upgrade rast-ref")
    preset = Preset(**{kind: plugins[kind] for kind in PRESET_KINDS}, decision=RULES[rule](**stored))
    is_pooled = "template" in header or (rule == Pooled.name and "matcher" not in plugins)
    template = _template(header, arrays) if is_pooled else None
    entries = enumerate(header["references"])
    references = tuple(_reference(entry, arrays, f"references/{number}/", is_pooled) for number, entry in entries)
    if not (references and math.isfinite(threshold)):
        raise ValueError(threshold)
    codebook = {name.partition("/")[2]: array for name, array in arrays.items() if name.startswith("codebook/")}
    # Labelling a reference's own picture shows whether the parts of the file belong together.
    preset.quantizer.labels(codebook, preset.extract(references[0].picture()).descriptors)
    return Model(preset, codebook, references, threshold, int(header["groups"]), plugins.get("matcher"), template)


def _template(header: Any, arrays: Mapping[str, NDArray[Any]]) -> Template:
    layout, chance = _positive(Layout(**header["template"])), Chance(**header["chance"]) if "chance" in header else None
    across, down = (max(1, side / layout.spacing) for side in (layout.width, layout.height))
    if header["decision"]["rule"] != Pooled.name or across * down > 100 * MOST_PLACES:
        raise ValueError(layout)
    if chance and not (abs(chance.location) < LARGEST and 1 / LARGEST < chance.scale < LARGEST):
        raise ValueError(chance)
    keys, box = _keys(arrays["template/keys"]), Points(arrays["template/box"]).xy
    template = Template(layout, keys, arrays["template/weights"], box, chance)
    if len(box) != 2 or not np.asarray(template.points.weights).all():
        raise ValueError(template)
    return template


def _reference(entry: Any, arrays: Mapping[str, NDArray[Any]], prefix: str, is_pooled: bool) -> Reference:
    optional = {name: arrays.get(prefix + name) for name in ("weights", "angles", "tolerances")}
    points, scales = Points(arrays[prefix + "xy"], arrays[prefix + "labels"], **optional), arrays.get(prefix + "scales")
    if scales is not None and (scales.shape != (len(points),) or scales.dtype.kind not in "iuf"):
        raise ValueError(scales)
    placement = Placement(arrays[prefix + "pose"], _keys(arrays[prefix + "window"])) if is_pooled else None
    if placement and not (placement.pose.shape == (3, 3) and np.isfinite(np.linalg.inv(placement.pose)).all()):
        raise ValueError(placement)
    frame, png = _positive(Frame(**entry["frame"])), arrays[prefix + "png"].tobytes()
    return Reference(str(entry["name"]), str(entry["digest"]), frame, points, png, scales, placement)


def _keys(array: NDArray[Any]) -> Integers:
    if array.ndim != 1 or array.dtype.kind != "i":
        raise ValueError(array)
    return array


def _positive(lengths: Lengths) -> Lengths:
    if not all(0 < value < math.inf for value in dataclasses.astuple(lengths)):
        raise ValueError(lengths)
    return lengths
