"""Redraw the front page's three pictures. The inputs are generated, and every pose shown is one that rast-ref found.

Run: python scripts/make_gallery.py
"""

from pathlib import Path

import numpy as np
import pywt.data
from PIL import Image, ImageDraw
from scipy import ndimage

from rast_ref import RST, align, find
from rast_ref.explain import figures
from rast_ref.explain.drawing import GREY, ORANGE, blank
from rast_ref.files import pictures
from rast_ref.interfaces import matrix_of
from rast_ref.points import transform

IMAGES = Path(__file__).parents[1] / "docs" / "images"
HEIGHT, WIDTH = 390, 520

# Outlines, each with holes as (x, y, radius), about the origin.
BRACKET = (
    [(-45, -35), (50, -35), (50, -7), (-15, -7), (-15, 40), (-45, 40)],
    [(34, -21, 7), (-30, 24, 7), (-30, -20, 5)],
)
PLATE = [(-45, -15), (45, -15), (45, 15), (-45, 15)], [(-28, 0, 7), (28, 0, 7)]
NUT = [(26 * np.cos(turn), 26 * np.sin(turn)) for turn in np.arange(6) * np.pi / 3], [(0, 0, 11)]

# A floor plan in metres. Each list is a run of walls.
WALLS = [
    [(0, 0), (16, 0), (16, 7), (13, 7), (13, 12), (0, 12), (0, 0)],
    [(0, 4.5), (2.5, 4.5)],
    [(3.7, 4.5), (5.5, 4.5), (5.5, 0)],
    [(10, 0), (10, 2.8)],
    [(10, 4), (10, 4.5), (13.5, 4.5)],
    [(0, 8), (4, 8), (4, 9.5)],
    [(4, 10.7), (4, 12)],
    [(7.5, 12), (7.5, 8.6), (10.4, 8.6)],
    [(7.2, 1.4), (8.4, 1.4), (8.4, 2.2), (7.2, 2.2), (7.2, 1.4)],
]


def canvas():
    figure = blank(WIDTH / 100, HEIGHT / 100, layout=None)
    axes = figure.add_axes((0, 0, 1, 1), aspect="equal")
    axes.set_axis_off()
    return figure, axes


def outline(axes, matrix, shape):
    height, width = shape
    corners = transform(matrix, np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5)
    axes.fill(*corners.T, fill=False, edgecolor="gold", linewidth=2)


def photographs(rng):
    """Lay a turned, magnified and noisy view, tinted, over a wider one."""
    scene = pywt.data.aero()[60:444]
    view = np.linalg.inv(matrix_of(RST(), (215, 45, 0.42, 0.75)))
    reference = (pictures.warp(scene, view, (280, 340)) + rng.normal(0, 5, (280, 340))).clip(0, 255).astype(np.uint8)
    matrix = align(reference, scene).matrix
    moved, cover = (pictures.warp(each, matrix, scene.shape) for each in (reference, np.ones(reference.shape)))
    figure, axes = canvas()
    axes.imshow(scene, "gray")
    axes.imshow(moved, "copper", alpha=cover.clip(0, 1))
    outline(axes, matrix, reference.shape)
    return figure


def tray(rng, shape, parts):
    """Draw parts, each at its (x, y, angle), on an unevenly lit ground."""
    picture, fine = 70 + 250 * ndimage.gaussian_filter(rng.normal(size=shape), 25), 4
    for (corners, holes), *pose in parts:
        matrix, mask = fine * matrix_of(RST(), (*pose, 1))[:2], Image.new("L", (fine * shape[1], fine * shape[0]))
        pen = ImageDraw.Draw(mask)
        pen.polygon([tuple(matrix @ (x, y, 1)) for x, y in corners], 255)
        for x, y, radius in holes:
            pen.circle(tuple(matrix @ (x, y, 1)), fine * radius, 0)
        cover = np.asarray(mask.reduce(fine)) / 255
        picture += cover * (rng.uniform(150, 220) - picture)
    return (picture + rng.normal(0, 4, shape)).clip(0, 255).astype(np.uint8)


def parts(rng):
    """Find each bracket from one picture of it, though one is partly covered."""
    template = tray(rng, (95, 115), [(BRACKET, 55, 45, 0)])
    brackets = [(BRACKET, *pose) for pose in [(100, 95, 0.5), (300, 100, 2.6), (175, 280, -1.9), (415, 275, -0.6)]]
    others = [(PLATE, 205, 160, 1.1), (NUT, 55, 215, 0.2), (NUT, 440, 75, 0.7), (PLATE, 295, 320, -0.9)]
    scene = tray(rng, (HEIGHT, WIDTH), [*brackets, *others, (NUT, 300, 205, 0), (PLATE, 440, 225, 0.5)])
    figure, axes = canvas()
    axes.imshow(scene, "gray", vmin=0, vmax=255)
    for instance in find(template, scene):
        corners = transform(instance.matrix, np.add(BRACKET[0], (55, 45)) - 0.5)
        axes.fill(*corners.T, facecolor=("gold", 0.3), edgecolor="gold", linewidth=2)
    return figure


def scan(rng):
    """Place one sweep of a laser range finder in a floor plan."""
    runs = [np.array(run) @ (1, 1j) for run in WALLS]
    starts, sides = np.concatenate([run[:-1] for run in runs]), np.concatenate([np.diff(run) for run in runs])
    plan = np.concatenate([a + side * np.arange(0, 1, 0.05 / abs(side)) for a, side in zip(starts, sides, strict=True)])
    robot, heading, beams = 7.1 + 5.9j, np.exp(2.2j), np.exp(1j * np.radians(np.arange(360)))
    # Solve robot + distance * ray = start + along * side, for each ray and wall.
    rays, offsets = (heading * beams)[:, None], starts - robot
    distance, along = ((offsets.conj() * other).imag / (rays.conj() * sides).imag for other in (sides, rays))
    ranges = np.where((distance > 0) & (along >= 0) & (along <= 1), distance, np.inf).min(axis=1)
    sweep = beams * (ranges + rng.normal(0, 0.02, len(beams)))
    sweep, plan = (np.column_stack([z.real, z.imag]) for z in (sweep, plan))
    matrix = align(sweep, plan, family=RST(scale=1)).matrix
    placed = transform(matrix, sweep)
    figure, axes = canvas()
    axes.plot(*plan.T, ".", color=GREY, markersize=3)
    axes.fill(*placed.T, color=ORANGE, alpha=0.15, linewidth=0)
    axes.plot(*placed.T, ".", color=ORANGE, markersize=4)
    axes.plot(*matrix[:2, 2], "o", color=ORANGE, markersize=9)
    return figure


def main():
    for name, draw in ("aligned.jpg", photographs), ("parts.jpg", parts), ("scan.png", scan):
        figures.save(draw(np.random.default_rng(0)), IMAGES / name)


if __name__ == "__main__":
    main()
