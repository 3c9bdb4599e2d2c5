"""The paper's four figures, drawn from real runs. Each is a Matplotlib figure, for a notebook or for `save`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from rast_ref.alignment import Alignment, align
from rast_ref.errors import RastError
from rast_ref.explain.display import axes_of
from rast_ref.explain.drawing import ORANGE, blank, draw_boxes, draw_regions, save, sides_of
from rast_ref.explain.recording import Recording
from rast_ref.features.patches import Patches
from rast_ref.files import pictures
from rast_ref.files.images import ImageSource, read_grey
from rast_ref.pipeline import PAPER, groups_and_words
from rast_ref.points import Floats
from rast_ref.search.trace import Split

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["explored", "matches", "method", "save", "subdivision"]


def method(reference: ImageSource, scene: ImageSource) -> "Figure":
    """Figure 1: salient points, the labelled patches about one matched point in each image, and the best match."""
    figure, greys = blank(10, 4.5), (read_grey(reference), read_grey(scene))
    result, matrix = _paper_match(*greys)
    feature = cast(Patches, PAPER.feature)
    grid = figure.add_gridspec(2, 6, width_ratios=[3.2, 1, 1, 1, 1, 4.8])
    # Each salient point has a patch of each size. Show the pair of points whose patches matched most often.
    xy, pairs = (result.reference_xy, result.scene_xy), result.match.pairs
    places = np.hstack([xy[0][pairs[:, 0]], xy[1][pairs[:, 1]]])
    places, counts = np.unique(places, axis=0, return_counts=True)
    rows = [(each == place).all(axis=1) for each, place in zip(xy, places[counts.argmax()].reshape(2, 2), strict=True)]
    sets = result.problem.reference, result.problem.scene
    labels = [np.asarray(points.labels)[row, 0] for points, row in zip(sets, rows, strict=True)]
    for k, name in enumerate(("Reference", "Scene")):
        axes = figure.add_subplot(grid[k, 0], title=f"{name}: salient points")
        axes.imshow(greys[k], "gray")
        axes.plot(*xy[k].T, ".", color="gold", markersize=1.5)
        axes.plot(*xy[k][rows[k]][0], "s", color="red", fillstyle="none", markersize=13, markeredgewidth=2)
        patches = feature.extract(greys[k]).descriptors[rows[k]]
        for column, (patch, label) in enumerate(zip(patches, labels[k], strict=True)):
            axes = figure.add_subplot(grid[k, 1 + column])
            axes.imshow(patch.reshape(feature.side, -1), "gray", vmin=0, vmax=1)
            axes.set_title(f"{feature.sizes[column]} pixels", fontsize=8)
            style: dict[str, Any] = {"color": "red", "weight": "bold"} if label in labels[1 - k] else {}
            axes.set_xlabel(f"label {groups_and_words(label)[1]}", fontsize=9, **style)
    axes = figure.add_subplot(grid[:, -1], title=f"The best match:\n{_outcome(result)}")
    axes.imshow(pictures.overlay(*greys, matrix, xy[1][pairs[:, 1]]))
    for axes in figure.axes:
        axes.set(xticks=[], yticks=[])
    return figure


def subdivision(recording: Recording, parameters: tuple[str, str] = ("tx", "ty"), split: int = 1) -> "Figure":
    """Figure 2: a box and where it can put the reference, above the same for its more promising half.

    `split` counts the splits that the recording kept, from 1.
    """
    splits = [each.moments[1:] for each in recording.rounds[1:] if isinstance(each.moments[1].event, Split)]
    if not isinstance(split, int) or not 1 <= split <= len(splits):
        raise RastError(f"split is {split!r}, but the recording holds {len(splits)} splits: count them from 1")
    before, *halves = splits[split - 1]
    figure, sides = blank(8, 7.4), sides_of(recording.root, parameters)
    better = min(half.event.node for half in halves)
    rows = (before, before.event.node, "ab"), (halves[-1], better, "cd")
    for (left, right), (moment, node, letters) in zip(figure.subplots(2, 2), rows, strict=True):
        draw_boxes(left, recording, sides, moment.boxes, moment.event.floor, node)
        draw_regions(right, recording, node)
        left.set_title(f"({letters[0]}) box {node.number}")
        right.set_title(f"({letters[1]}) {len(node.matchlist):,} pairs within reach: bound {node.bound:g}")
    return figure


def explored(recording: Recording, parameters: tuple[str, str] = ("tx", "ty")) -> "Figure":
    """Figure 3: every box that a search ended with, on two parameters, and the best match."""
    figure, root, found = blank(8, 4.6), recording.root, recording.match
    axes, sides = figure.subplots(), sides_of(root, parameters)
    draw_boxes(axes, recording, sides, found.boxes, recording.rounds[-1].moments[-1].event.floor)
    title = f"{found.boxes:,} boxes; score {found.score:g}, {found.status}"
    if (place := recording.place) is not None:
        x, y = (place[side] * axes_of(recording)[side].unit for side in sides)
        axes.plot(x, y, "o", color=ORANGE, fillstyle="none", markersize=16, markeredgewidth=2)
        title += f", at ({x:.1f}, {y:.1f})"
    axes.set_title(title)
    return figure


def matches(pairs: Sequence[tuple[ImageSource, ImageSource]]) -> "Figure":
    """Figure 4: for each (reference, scene), the scene, the reference, and their overlay with the matched patches."""
    if not pairs:
        raise RastError("there is nothing to draw: give a list of (reference, scene) images")
    figure = blank(9, 2.6 * len(pairs))
    for axes, (reference, scene) in zip(figure.subplots(len(pairs), squeeze=False)[:, 0], pairs, strict=True):
        greys = read_grey(reference), read_grey(scene)
        result, matrix = _paper_match(*greys)
        axes.imshow(pictures.triple(*greys, matrix, result.scene_xy[result.match.pairs[:, 1]]))
        axes.set_title(_outcome(result))
        axes.set_axis_off()
    return figure


def _paper_match(reference: Floats, scene: Floats) -> tuple[Alignment, Floats]:
    """Make the paper's search, and give its best matrix in pixels, however poor the match."""
    result = align(reference, scene, preset="paper")
    if (matrix := result.searched_matrix) is None:
        raise RastError(f"no patch of the two images matches ({result.message}): give images with more detail")
    return result, matrix


def _outcome(result: Alignment) -> str:
    return f"{result.match.score:,g} of {len(result.reference_xy):,} patches, {result.match.status}"
