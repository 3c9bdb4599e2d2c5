"""The part to look for, as outlines: points with directions, at whatever resolution a search needs."""

import math
import os
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from rast_ref.errors import RastError, naming
from rast_ref.features.scale_space import blur, resized
from rast_ref.files.images import ImageSource, is_image, opacity, read_grey, read_pixels
from rast_ref.finding import constants
from rast_ref.finding.edge_map import Curve, edges_of, rezoomed, shades_beside
from rast_ref.finding.outlines import centre_lines, traced
from rast_ref.finding.symmetry import symmetry_of
from rast_ref.options import require_choice
from rast_ref.points import Booleans, Complexes, Floats, Points, as_complex

PIXELS_TO_MEASURE = 250_000  # a larger template is shrunk to this to measure the size of its part
POINTS_TO_COMPARE = 600  # of a longer outline, a sample tells how many points lie in line


class Outline:
    """A template's points at one resolution. They are in the template's own pixels, measured from `centre`."""

    def __init__(self, curve: Curve, zoom: float, polarity: bool, picture: Floats | None) -> None:
        """picture: the template, if the curve is its edges rather than the middles of lines."""
        self.zoom, self.is_line = zoom, picture is None
        self.polarity = polarity and not self.is_line
        zoomed = Curve(rezoomed(curve.z, zoom), curve.tangent)
        self.shades = None if picture is None else shades_beside(resized(picture, zoom), zoomed)
        # An edge has one point in each row or column, so a diagonal one has fewer for its length.
        self.centre = complex(
            np.average(curve.z, weights=1 / np.maximum(*np.abs([curve.tangent.real, curve.tangent.imag])))
        )
        self.curve = Curve(curve.z - self.centre, curve.tangent)

    @cached_property
    def symmetry(self) -> float:
        return symmetry_of(Curve(self.curve.z * self.zoom, self.curve.tangent), self.polarity)

    @cached_property
    def weights(self) -> Floats:
        """How much each point counts as an independent sample: less, the more points lie along its tangent."""
        z, tangent = self.curve.z * self.zoom, self.curve.tangent
        sample = np.random.default_rng(0).permutation(len(z))[:POINTS_TO_COMPARE]
        normals = np.array([-tangent.imag, tangent.real], np.float32).T
        across, sines = (
            normals @ np.array([each.real, each.imag], np.float32) for each in (z[sample], tangent[sample])
        )
        is_near = np.abs(across - (z * tangent.conj()).imag.astype(np.float32)[:, None]) < constants.TOLERANCE
        in_line = len(z) * (is_near & (np.abs(sines) < math.sin(constants.ANGLE_TOLERANCE))).mean(axis=1)
        weights: Floats = constants.WEIGHT / in_line.clip(constants.CORNER) ** constants.SHARING
        return weights

    @cached_property
    def search_points(self) -> Curve:
        """A few points, each as far as possible from those before it, so that every stretch has its share."""
        z = self.curve.z
        chosen, distance = [], np.abs(z)
        for _ in range(min(constants.SEARCH_POINTS, len(z))):
            chosen.append(int(distance.argmax()))
            distance = np.minimum(distance if len(chosen) > 1 else np.inf, np.abs(z - z[chosen[-1]]))
        return self.curve.select(np.array(chosen))


class Template:
    """A part to look for, prepared once for many scenes.

    source: a picture of the part or a line drawing of it, as a path, a Pillow image or an array; or its outline, as
        the path of a table, an (n, 2) array or `Points`.
    mask: a picture of the same size, which is black where the template's edges are to be ignored.
    polarity: whether a copy must be darker or brighter than its ground as the template is. Outlines have none.
    drawing: whether the picture's lines stand for a part's edges. By default thin lines are tried both ways.
    """

    def __init__(
        self, source: Any, mask: ImageSource | None = None, *, polarity: bool = True, drawing: bool | None = None
    ) -> None:
        require_choice("polarity", polarity, True, False)
        require_choice("drawing", drawing, None, True, False)
        self.name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the template"
        self.polarity, self.drawing = polarity, drawing
        self._outlines: dict[float, list[Outline]] = {}
        self._table = _read_points(source)
        if self._table is not None:
            if mask is not None:
                raise RastError(f"{self.name} is a table of points, which takes no mask: remove the rows instead")
            zoom = 2 * constants.WORKING_RADIUS / np.abs(self._table - self._table.mean()).max()
        else:
            self._read_picture(source, mask)
            zoom = min(1.0, math.sqrt(PIXELS_TO_MEASURE / self._grey.size))
        z = self.outlines(zoom)[0].curve.z
        along_axes = z * np.exp(-0.5j * np.angle((z * z).sum()))
        self.breadth, self.length = sorted(float(np.ptp(part)) for part in (along_axes.real, along_axes.imag))
        self.radius = math.sqrt(self.length * max(self.breadth, self.length / 16)) / 2  # of a round part as large
        self.strength, width = constants.PLAIN_STRENGTH, 0.0
        if self._table is None:
            strength, width = _strength_and_blur(self._grey, zoom, self._edges(zoom).z)
            self.strength = min(self.strength, strength)
        softness = constants.TOLERANCE_PER_BLUR * math.sqrt(max(width**2 - (constants.SHARP / zoom) ** 2, 0))
        finest, coarsest = self.radius / constants.WORKING_RADIUS, self.radius / constants.LEAST_RADIUS
        self.tolerance = min(max(softness, finest), coarsest)
        """How far from the outline an edge may lie, in the template's pixels. Below a scene's pixel, that counts."""

    def at_zoom(self, outline: Outline, zoom: float) -> Outline:
        """Give the same kind of outline at a finer zoom. Lines that are not thin there stay as they are."""
        return next((each for each in self._traced_at(zoom) if each.is_line == outline.is_line), outline)

    def outlines(self, zoom: float) -> list[Outline]:
        """Give the outline at `zoom` times the template's resolution. Thin lines have two: their edges and middles."""
        if not (outlines := self._traced_at(zoom)):
            raise RastError(self._why_empty(zoom))
        return outlines

    def _traced_at(self, zoom: float) -> list[Outline]:
        zoom = zoom if self._table is not None else min(zoom, 1.0)
        if zoom not in self._outlines:
            with naming(self.name):
                self._outlines[zoom] = [
                    Outline(curve, zoom, self.polarity, None if is_line else self._grey)
                    for curve, is_line in self._curves(zoom)
                    if len(curve.z) >= constants.FEWEST_POINTS
                ]
        return self._outlines[zoom]

    def _curves(self, zoom: float) -> list[tuple[Curve, bool]]:
        """Give each curve in the template's pixels, and whether it is a line rather than an edge."""
        if self._table is not None:
            return [(traced(self._table, 1 / zoom), True)]
        edges = self._edges(zoom)
        curves = [] if self.drawing else [(edges, False)]
        if self.drawing is not False and (lines := centre_lines(edges, bool(self.drawing))):
            curves.append((lines, True))
        return [(Curve(rezoomed(curve.z, 1 / zoom), curve.tangent), is_line) for curve, is_line in curves]

    def _edges(self, zoom: float) -> Curve:
        """An edge next to the border depends on what lay beyond it.

        So it is used only if the border is plain ground, or if the crop leaves little else.
        """
        border, (height, width) = math.ceil(2 * constants.BORDER / zoom), self._grey.shape
        mask = None if self._mask is None else np.pad(self._mask, border)
        edges, _ = edges_of(np.pad(self._grey, border, "edge"), zoom, constants.TEMPLATE_FAINT, mask)
        z = edges.z - border * zoom * (1 + 1j)
        margin = np.min([z.real + 0.5, z.imag + 0.5, width * zoom - 0.5 - z.real, height * zoom - 0.5 - z.imag], axis=0)
        is_inside, is_clear = margin > 0, margin > constants.BORDER
        rim = np.concatenate([*self._grey[[0, -1]], *self._grey.T[[0, -1]]])
        is_kept = np.ptp(rim) < constants.PLAIN_GROUND * np.ptp(self._grey) or 2 * is_clear.sum() < is_inside.sum()
        return Curve(z, edges.tangent).select(is_inside if is_kept else is_clear)

    def _why_empty(self, zoom: float) -> str:
        if any(self._outlines.values()):
            return f"{self.name} vanishes at {zoom:.2g} times its size: give a larger scale, or a smaller tolerance"
        if self.drawing:
            return f"{self.name} has no thin lines, so it is not a drawing: give it as a picture"
        where = " where its mask is white" if self._mask is not None else ""
        return f"{self.name} is blank or too small, with no outline{where}: give a picture of the part"

    def _read_picture(self, source: ImageSource, mask: ImageSource | None) -> None:
        pixels = read_pixels(source)
        has_alpha = pixels.shape[2] in (2, 4)
        self._grey = read_grey(pixels[..., :-1] if has_alpha else pixels)
        self._mask: Booleans | None = None
        if has_alpha and (cover := opacity(pixels[..., -1])).min() < 0.5:
            self._use_transparency(cover)
        if mask is not None:
            with naming("the mask"):
                shades = read_grey(mask)
            if shades.shape != self._grey.shape:
                sizes = [f"{width} x {height}" for height, width in (shades.shape, self._grey.shape)]
                raise RastError(f"the mask is {sizes[0]} pixels, and {self.name} is {sizes[1]}: give the same size")
            wanted = _grown(shades > shades.max() / 2)
            self._mask = wanted if self._mask is None else wanted & self._mask

    def _use_transparency(self, cover: Floats) -> None:
        """Ignore what is transparent. If little is left, the part was cut out along its outline, so use that."""
        inside = ~_grown(_grown(cover < 0.5))
        rim = len(edges_of(cover, 1, constants.TEMPLATE_FAINT)[1])
        shade = np.average(self._grey, weights=cover + 1e-9)
        level = shade + cover * (self._grey - shade)  # with no step where it turns transparent
        if len(edges_of(level, 1, constants.TEMPLATE_FAINT, inside)[1]) >= constants.INNER_EDGES * rim:
            self._grey, self._mask = level, inside
        else:
            ground = float(shade < 0.5)
            self._grey, self.polarity = ground + cover * (self._grey - ground), False


def _strength_and_blur(grey: Floats, zoom: float, edges: Complexes) -> tuple[float, float]:
    """Measure the edges of a picture at `zoom`: their gradient, and the standard deviation b of their blur before it.

    Smoothed by s, an edge has a gradient proportional to 1 / sqrt(b^2 + s^2). Two values of s give b.
    """
    image, places = resized(grey, zoom), edges.round()
    at = tuple(
        part.astype(np.intp).clip(0, size - 1)
        for part, size in zip((places.imag, places.real), image.shape, strict=True)
    )
    fine, coarse = (np.hypot(*np.gradient(blur(image, sigma)))[at] ** 2 for sigma in (1, 2))
    ratio = min(float(np.quantile(coarse / (fine + 1e-30), constants.SOFT_QUANTILE)), 0.99)
    variance = (4 * ratio - 1) / (1 - ratio) - 1 / 3  # a central difference adds a third
    return math.sqrt(np.median(fine)), math.sqrt(max(variance, 0)) / zoom


def _grown(region: Booleans) -> Booleans:
    """Widen a region by about the mask's margin."""
    return blur(region.astype(np.float32), constants.MASK_MARGIN / 2) > 0.03


def _read_points(source: Any) -> Complexes | None:
    """Give the points of a table, or None for a picture."""
    if isinstance(source, Image.Image) or (isinstance(source, str | os.PathLike) and is_image(source)):
        return None
    if isinstance(source, str | os.PathLike) or hasattr(source, "columns"):
        from rast_ref.files.tables import read_table

        source = Points(read_table(source).xy)
    elif isinstance(source, list | tuple) or (isinstance(source, np.ndarray) and source.shape[1:] == (2,)):
        with naming("the template"):
            source = Points(source)
    if not isinstance(source, Points):
        return None
    if len(np.unique(z := as_complex(source.xy))) < 3:
        raise RastError("the template's outline has fewer than 3 distinct points: list the corners of the part")
    return z
