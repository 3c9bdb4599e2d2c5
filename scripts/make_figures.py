"""Redraw the pictures of searches in docs/images from real runs. The picture of the page needs Chromium.

Run: python scripts/make_figures.py
"""

import shutil
from pathlib import Path

import numpy as np
import pywt.data
from matplotlib.patches import Circle, Rectangle
from playwright.sync_api import sync_playwright

from rast_ref import RST, Bounded, align, explain
from rast_ref.explain import figures
from rast_ref.explain.drawing import BLUE, GREY, ORANGE, blank, widened_rectangle
from rast_ref.files import pictures
from rast_ref.interfaces import matrix_of
from rast_ref.points import transform

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def two_views(photograph, tx, ty, angle, scale):
    """Give a 300 x 400 piece of a photograph, and the same place moved and with noise."""
    moved = pictures.warp(photograph, matrix_of(RST(pivot=(256, 256)), (tx, ty, angle, scale)), photograph.shape)
    noisy = (moved + np.random.default_rng(0).normal(0, 8, moved.shape)).clip(0, 255).astype(np.uint8)
    return photograph[106:406, 56:456], noisy[106:406, 56:456]


def star_in_clutter():
    """Record a search for ten points, turned and shifted, with two of them missing among 25 others."""
    rng = np.random.default_rng(1)
    star = np.resize([24, 11], 10) * np.exp(2j * np.pi * np.arange(10) / 10) + rng.normal(0, 2, (10, 2)) @ (1, 1j)
    star -= star.mean()
    reference = np.column_stack([star.real, star.imag])
    planted = transform(matrix_of(RST(), (62, 41, 0.3, 1)), reference[:8]) + rng.normal(0, 0.3, (8, 2))
    scene = np.vstack([planted, rng.uniform(0, 100, (25, 2))])
    return explain.record(reference, scene, RST(tx=(0, 100), ty=(0, 100), angle=(-0.5, 0.5), scale=1), Bounded(1.5))


def region_of_one_point():
    """Draw the region that RST.enclose gives for one point, and how the search sweeps and widens it."""
    centre, half, shifts, tolerance = np.array([0.55, 1.0]), np.array([0.26, 0.13]), np.array([3.0, 1.8]), 1.3
    region = RST().enclose(centre[:, None], half, np.array([0]), np.array([10 + 0j]))
    middle, radius = region.position[0], region.radius()[0]
    angles = centre[0] + half[0] * np.linspace(-1, 1, 30)
    arc = 10 * np.append((1 + half[1]) * np.exp(1j * angles), (1 - half[1]) * np.exp(1j * angles[::-1]))
    figure = blank(9, 3.9)
    left, right = figure.subplots(1, 2)

    def point_out(axes, text, at, where, colour="black"):
        line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.7}
        axes.annotate(text, (at.real, at.imag), where, color=colour, ha="center", va="center", arrowprops=line)

    left.fill(arc.real, arc.imag, color=BLUE, alpha=0.35, linewidth=0)
    left.add_patch(Circle((middle.real, middle.imag), radius, fill=False, color=BLUE))
    for end in arc[0], arc[29]:
        left.plot([0, end.real], [0, end.imag], ":", color=GREY)
    for move in region.moves[:, 0]:
        left.arrow(middle.real, middle.imag, move.real, move.imag, width=0.05, length_includes_head=True, color=ORANGE)
    left.plot([0, middle.real], [0, middle.imag], "ko", markersize=4)
    left.text(0, -0.8, "pivot", ha="center")
    point_out(left, "where the box's\ncentre puts the point", middle, (0.4, 5.4))
    point_out(left, "move by the angle", middle + 0.7 * region.moves[0, 0], (2, 8.6), ORANGE)
    point_out(left, "move by\nthe scale", middle + 0.7 * region.moves[1, 0], (13.9, 8), ORANGE)
    point_out(left, "all the places\nit can reach", middle - 0.8 * region.moves[0, 0], (12.9, 0.6), BLUE)
    point_out(left, "disc: moves and slack", middle - 1j * radius, (6.4, -0.6), BLUE)
    left.set(title="Angle and scale keep a point in a disc", xlim=(-3.5, 16), ylim=(-2.5, 11))

    for pad, style in (radius, {"facecolor": (BLUE, 0.15)}), (radius + tolerance, {"fill": False, "linestyle": "--"}):
        right.fill(*widened_rectangle(shifts, pad).T, edgecolor=BLUE, **style)
    right.add_patch(Rectangle(-shifts, *2 * shifts, fill=False))
    right.add_patch(Circle(shifts, radius, fill=False, color=BLUE, linestyle=":"))
    right.text(-1.5, -0.4, "shifts", ha="center", va="center")
    right.text(-1, -3.6, "the region", color=BLUE, ha="center", va="center")
    edge = shifts[0] + radius
    right.plot([edge, edge + 0.8], [-1, -1], "-o", color=ORANGE, markevery=[1])
    right.plot(edge + 2.2, 3.2, "o", color=GREY)
    point_out(right, "may match", edge + 0.8 - 1j, (10.4, -3.4), ORANGE)
    point_out(right, "cannot\nmatch", edge + 2.2 + 3.2j, (10.8, 5.6))
    point_out(right, "within the tolerance", -1j * (shifts[1] + radius + tolerance), (0, -7.8), BLUE)
    right.set(title="The shifts sweep the disc over a rectangle", xlim=(-8.5, 13), ylim=(-8.6, 7.5))
    for axes in left, right:
        axes.set_aspect("equal")
        axes.set_axis_off()
    return figure


def photograph_the_page(path):
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1280, "height": 720})
        tab.set_content(explain.page(explain.demo(), title="Finding four lettered points by a shift"))
        tab.fill("#scrub", "12")
        tab.locator("#scrub").blur()
        tab.screenshot(path=path, full_page=True)


def main():
    stairs = two_views(pywt.data.ascent(), -20, 35, 0.06, 1.08)
    town = two_views(pywt.data.aero(), 30, -12, -0.05, 0.92)
    figures.save(figures.method(*stairs), IMAGES / "figure-1.jpg")
    figures.save(figures.subdivision(explain.demo(), split=7), IMAGES / "figure-2.png")
    problem = align(*stairs, preset="paper").problem
    shifts = RST(tx=(-200, 200), ty=(-100, 100), angle=0.06, scale=1.08)
    figures.save(
        figures.explored(explain.record(problem.reference, problem.scene, shifts, problem.quality)),
        IMAGES / "figure-3.png",
    )
    figures.save(figures.matches([town, (town[0], stairs[1])]), IMAGES / "figure-4.jpg")
    figures.save(region_of_one_point(), IMAGES / "region.svg")
    explain.write_gif(star_in_clutter(), IMAGES / "search.gif", frames=32)
    photograph_the_page(IMAGES / "page.png")


if __name__ == "__main__":
    main()
