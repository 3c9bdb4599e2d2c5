"""The two pictures that figures and animations are made of, on Matplotlib axes, and how they are saved."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rast_ref.errors import RastError, import_extra
from rast_ref.explain.display import axes_of, shown_points
from rast_ref.explain.recording import Recording
from rast_ref.files.atomic import writing
from rast_ref.points import Floats
from rast_ref.search.trace import Node

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BLUE, ORANGE, GREY, PALE = "#1f5fa8", "#d95f02", "#7d8794", "#eceef1"


def blank(width: float, height: float, layout: str | None = "constrained") -> "Figure":
    """Start a figure of a size in inches. It needs no screen, and pyplot does not hold on to it."""
    figure: Figure = import_extra("matplotlib.figure", "plot").Figure((width, height), 100, layout=layout)
    figure._repr_png_ = lambda: png(figure)  # type: ignore[attr-defined]  # for a notebook that has not loaded pyplot
    return figure


def png(figure: "Figure") -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png")
    return buffer.getvalue()


def save(figure: "Figure", path: str | os.PathLike[str]) -> None:
    """Write a figure as PNG, SVG, PDF or JPEG, by the path's extension."""
    kind = Path(path).suffix.lower()[1:]
    if kind not in ("png", "svg", "pdf", "jpg", "jpeg"):
        raise RastError(f"cannot write {path}: end its name with .png, .svg, .pdf or .jpg")
    with writing(path) as file:
        figure.savefig(file, format=kind)


def sides_of(node: Node, names: tuple[str, str]) -> list[int]:
    """Give the places of two parameters among a box's sides."""
    known = list(node.ranges)
    if len(names) != 2 or not set(names) <= set(known):
        raise RastError(f"parameters is {names!r}: give two of {', '.join(known)}")
    return [known.index(name) for name in names]


def draw_boxes(
    axes: "Axes", recording: Recording, sides: list[int], count: int, threshold: float, current: Node | None = None
) -> None:
    """Draw how the first `count` boxes divide the space: grey if the bound is at most `threshold`, else blue."""
    from matplotlib import colormaps
    from matplotlib.collections import PolyCollection

    boxes, names = recording.boxes[:count], axes_of(recording)
    parents = {box.parent for box in boxes}
    # Boxes that differ only in the other parameters overlap here, so the highest bound is drawn last.
    leaves = sorted((box for box in boxes if box.number not in parents), key=lambda box: box.bound)
    units = np.array([names[side].unit for side in sides])[:, None]
    ends = np.array([box.ends[sides] for box in (boxes[0], *leaves)]) * units
    corners = np.stack([ends[1:, 0, [0, 1, 1, 0]], ends[1:, 1, [0, 0, 1, 1]]], axis=2)
    blues, top = colormaps["Blues"], max(leaves[-1].bound, 1e-300)
    fills = [blues(0.1 + 0.4 * (box.bound / top) ** 2) if box.bound > threshold else PALE for box in leaves]
    axes.add_collection(PolyCollection(list(corners), facecolors=fills, edgecolors=GREY, linewidths=0.5))
    if current is not None:
        xs, ys = recording.boxes[current.number - 1].ends[sides] * units
        axes.plot(xs[[0, 1, 1, 0, 0]], ys[[0, 0, 1, 1, 0]], color=ORANGE, linewidth=2, clip_on=False)
    axes.margins(0)
    axes.autoscale_view()
    axes.yaxis.set_inverted(True)
    axes.set(xlabel=names[sides[0]].label, ylabel=names[sides[1]].label)


def widened_rectangle(half: Floats, radius: float) -> Floats:
    """Outline the points within a radius of a rectangle about the origin, as (k, 2)."""
    angles = (np.arange(4)[:, None] + np.linspace(0, 1, 16)) * np.pi / 2  # one arc for each corner
    corners = half * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
    outline: Floats = corners[:, None] + radius * np.stack([np.cos(angles), np.sin(angles)], axis=2)
    return outline.reshape(-1, 2)


def draw_regions(axes: "Axes", recording: Recording, node: Node) -> None:
    """Draw the scene, where a box can put each reference point, and in colour the scene points on their matchlists."""
    scene, tolerances = node.problem.scene.xy, node.problem.quality.reach * node.problem.factors
    shown, (i, j) = shown_points(recording), node.matchlist.T
    half = np.ptp([node.ranges["tx"], node.ranges["ty"]], axis=1) / 2
    axes.plot(*scene.T, ".", color=GREY)
    for k, (point, centre, radius) in enumerate(zip(shown, *node.regions(shown), strict=True)):
        strength = 1 if point in i else 0.3
        filled: dict[str, Any] = {"facecolor": (f"C{k}", strength * min(0.2, 0.6 / len(shown))), "linewidth": 0}
        dashed: dict[str, Any] = {"fill": False, "edgecolor": (f"C{k}", strength), "linestyle": "--", "linewidth": 0.8}
        for pad, style in ((radius, filled), (radius + tolerances[point], dashed)):
            axes.fill(*(centre + widened_rectangle(half, pad)).T, **style)
        axes.plot(*scene[j[i == point]].T, "o", color=f"C{k}", markersize=5)
    low, high = scene.min(axis=0), scene.max(axis=0)
    margin = 0.15 * (high - low).max() + tolerances.max()
    axes.set(xlim=(low[0] - margin, high[0] + margin), ylim=(high[1] + margin, low[1] - margin), aspect="equal")
