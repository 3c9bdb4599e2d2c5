"""Ordinary jobs on which `align`, with default options, must be right or must decline.

Run: python benchmarks/align_jobs.py [NAME ...] [--seed N] [--seeds N]

A pose is right if its rms error is within the job's limit, loose within five times that, and WRONG beyond. Declining
is right if the job has no true pose, and otherwise counts as missed.
"""

import argparse
import time
from dataclasses import dataclass, field

import numpy as np
import pywt.data
from PIL import Image, ImageDraw
from scipy.interpolate import CubicSpline
from scipy.ndimage import affine_transform, gaussian_filter

from rast_ref import RastError, align
from rast_ref.points import transform


@dataclass
class Job:
    """Two inputs, the matrices that are right, and the rms error allowed at `probes`, in the scene's units."""

    reference: np.ndarray
    scene: np.ndarray
    truths: tuple = ()
    probes: np.ndarray | None = None
    limit: float = 0
    options: dict = field(default_factory=dict)


def similarity(angle, source, target, scale=1):
    """Turn by `angle` radians and scale, so that `source` lands on `target`."""
    linear = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return np.vstack([np.column_stack([linear, target - linear @ source]), (0, 0, 1)])


def resampled(image, matrix, shape, background=0):
    """Give the picture in which the pixel (x, y) of `image` lies where `matrix` sends it."""
    inverse = np.linalg.inv(matrix)[np.ix_((1, 0, 2), (1, 0, 2))]
    return affine_transform(image, inverse, output_shape=shape, output=float, cval=background)


def exposed(rng, image, noise):
    """Add noise and round to 8 bits."""
    return np.rint(rng.normal(image, noise)).clip(0, 255).astype(np.uint8)


def smooth_noise(rng, shape, sigma):
    """Give a random field of unit variance."""
    noise = gaussian_filter(rng.standard_normal(shape), sigma, mode="wrap")
    return (noise - noise.mean()) / noise.std()


def spaced(rng, count, size, gap):
    """Scatter points over a rectangle, no two closer than `gap`."""
    xy = rng.uniform(0, size, (1, 2))
    while len(xy) < count:
        new = rng.uniform(0, size, 2)
        if np.hypot(*(xy - new).T).min() > gap:
            xy = np.vstack([xy, new])
    return xy


def some(rng, xy, share):
    """Keep a share of the points, shuffled."""
    return rng.permutation(xy)[: round(share * len(xy))]


def board(rng):
    """Give the holes of a 100 by 80 mm circuit board: eight chips on a 2.54 mm pitch, and 60 vias."""
    holes = [spaced(rng, 60, (100, 80), 2)]
    for cell in rng.permutation(12)[:8]:
        pins = np.indices((rng.choice([4, 7, 8]), 2)).reshape(2, -1).T * (1, 3)
        corner = np.multiply(divmod(cell, 3), 10) + rng.integers(0, 3, 2)
        holes.append(2.54 * (corner + pins[:, :: rng.choice([1, -1])]))
    return np.vstack(holes)


def microscope_fields(rng, shift):
    """Give two 512 px fields of one tissue, `shift` apart, with the same vignetting and the same dust."""
    nuclei = gaussian_filter(1.0 * (smooth_noise(rng, (600, 1200), 4) > 1.3), 1.2)
    tissue = 190 - 100 * nuclei + 10 * smooth_noise(rng, nuclei.shape, (2, 5))
    y, x = np.indices((512, 512))
    light = 1 - 0.3 * (np.hypot(x - 256, y - 256) / 362) ** 2
    for u, v in rng.uniform(0, 512, (8, 2)):
        light *= 1 - 0.3 * np.exp(-((x - u) ** 2 + (y - v) ** 2) / 18)
    views = (similarity(0, corner, (0, 0)) for corner in ((20, 40), np.add((20, 40), shift)))
    return [exposed(rng, light * resampled(tissue, view, light.shape), 3) for view in views]


def survey_markers(rng):
    """Fourteen markers on a site grid and fifteen in UTM metres, nine of them shared, measured to 1 cm."""
    xy = 1000 + spaced(rng, 20, (300, 180), 10)
    truth = similarity(rng.uniform(0, 2 * np.pi), (1000, 1000), (448_250, 5_411_930), 0.9996)
    scene = rng.permutation(rng.normal(transform(truth, xy[5:]), 0.01))
    return Job(rng.normal(xy[:14], 0.01), scene, (truth,), xy[5:14], 0.03)


def fingerprint_minutiae(rng):
    """Two impressions of a finger at 500 dpi: partial overlap, stretched skin, missed and spurious minutiae."""
    xy, truth = spaced(rng, 90, (400, 500), 14), similarity(rng.uniform(-0.5, 0.5), (220, 280), (200, 250))
    stretched = transform(truth, xy + 3 * np.sin(xy[:, ::-1] / 90 + rng.uniform(0, 7, 2)))
    seen = [np.hypot(*((xy - centre) / (150, 190)).T) < 1 for centre in ((190, 230), (220, 280))]
    lists = [
        np.vstack([rng.normal(some(rng, points[inside], 0.85), 1.5), rng.uniform((90, 110), (300, 370), (5, 2))])
        for points, inside in zip((xy, stretched), seen, strict=True)
    ]
    return Job(*map(np.rint, lists), (truth,), xy[seen[0] & seen[1]], 5)


def drill_file_and_camera(rng):
    """A board's holes in mm, and those that a camera detects, in pixels, on 60% of the board."""
    holes, truth = board(rng), similarity(rng.uniform(0, 2 * np.pi), (30, 40), (1200, 1200), 23.4)
    visible = holes[holes[:, 0] < 60]
    detected = rng.normal(transform(truth, some(rng, visible, 0.95)), 0.5)
    return Job(holes, np.vstack([detected, rng.uniform(500, 1900, (8, 2))]), (truth,), visible, 0.5)


def forest_plot(rng):
    """The stems in a plot of 18 m radius, and the tops of 80% of a stand's 600 trees from the air, off by 0.3 m."""
    trees, centre = spaced(rng, 600, (120, 120), 2.5), rng.uniform(25, 95, 2)
    truth = similarity(rng.uniform(-0.2, 0.2), (0, 0), centre)
    stems = transform(np.linalg.inv(truth), trees[np.hypot(*(trees - centre).T) < 18])
    return Job(rng.normal(stems, 0.05), rng.normal(some(rng, trees, 0.8), 0.3), (truth,), stems, 0.3)


def odometry_and_gps(rng):
    """A vehicle's winding path of about 1 km in its own frame, and sparser GPS fixes, off by 1 m, with a gap."""
    steps = rng.uniform(60, 140, 10) * np.exp(1j * rng.normal(0, 0.9, 10).cumsum())
    path = CubicSpline(np.linspace(0, 1, 10), np.column_stack([steps.real, steps.imag]).cumsum(0))
    truth = similarity(rng.uniform(0, 2 * np.pi), (0, 0), (3200, -1500))
    xy, times = path(np.linspace(0, 1, 700)), np.delete(np.linspace(0.003, 0.997, 170), np.s_[90:105])
    return Job(xy, rng.normal(transform(truth, path(times)), 1), (truth,), xy, 1)


def different_boards(rng):
    """The holes of two unrelated boards with chips of the same pitch: no pose is right."""
    view = similarity(rng.uniform(0, 2 * np.pi), (50, 40), (1500, 1500), 23.4)
    return Job(board(rng), rng.normal(transform(view, board(rng)), 0.5))


def neighbouring_fields(rng):
    """Two fields of a slide scan that overlap by a fifth."""
    shift = rng.uniform((400, -15), (420, 15))
    probes = rng.uniform((420, 15), (512, 497), (100, 2))
    return Job(*microscope_fields(rng, shift), (similarity(0, shift, (0, 0)),), probes, 0.3)


def mri_contrasts(rng):
    """One slice of a head in two MRI sequences, which order the tissues' brightness differently."""
    y, x = np.indices((256, 256)) - 128
    radius, folds = np.hypot(x / 88, y / (108 + 0.08 * y)), smooth_noise(rng, x.shape, 4)
    brain = np.digitize(folds + 3 * radius - 1.8, (0.2, 1.4))
    ventricles = np.hypot((abs(x) - 9 - y**2 / 90) / 5, y / 26) < 1
    tissue = np.select([radius > 1, radius > 0.94, radius > 0.88, ventricles], [5, 4, 3, 2], brain)
    t1, t2 = (
        gaussian_filter(np.take(levels, tissue), 0.8, output=float)
        for levels in ((170, 115, 35, 15, 220, 0), (75, 120, 230, 15, 130, 0))
    )
    truth = similarity(rng.uniform(-0.25, 0.25), (128, 128), rng.uniform(120, 136, 2))
    scene = resampled(t2, truth, x.shape) * (1 + x / 700)
    return Job(exposed(rng, t1, 4), exposed(rng, scene, 5), (truth,), rng.uniform(60, 196, (100, 2)), 0.5)


def drone_and_satellite(rng):
    """A close aerial view at any heading, and a hazy, partly clouded one with pixels twice as large."""
    ground = pywt.data.aero().astype(float)
    near = similarity(rng.uniform(0, 2 * np.pi), rng.uniform(215, 297, 2), (150, 150))
    far = similarity(0, (0, 0), (0, 0), 0.5)
    hazy = 50 + 180 * (resampled(gaussian_filter(ground, 1), far, (256, 256)).clip(0) / 255) ** 1.4
    cloud = (smooth_noise(rng, hazy.shape, 14) - 0.9).clip(0, 1)
    images = exposed(rng, resampled(ground, near, (300, 300)), 2), exposed(rng, hazy + cloud * (245 - hazy), 2)
    return Job(*images, (far @ np.linalg.inv(near),), rng.uniform(0, 300, (100, 2)), 0.3)


def photocopied_plan(rng):
    """A floor plan, and a reduced black-and-white copy, fed sideways, with specks and pen strokes."""
    sheet, rooms = Image.new("L", (800, 600), 255), [np.array([[50, 50], [750, 550]])]
    pen = ImageDraw.Draw(sheet)
    for _ in range(13):
        rooms.sort(key=lambda room: np.prod(room[1] - room[0]))
        first, second = rooms[-1], rooms[-1].copy()
        axis = np.argmax(first[1] - first[0])
        first[1, axis] = second[0, axis] = np.interp(rng.uniform(0.3, 0.7), (0, 1), first[:, axis])
        rooms.append(second)
    for number, (low, high) in enumerate(rooms):
        pen.rectangle([*low, *high], outline=0, width=3)
        pen.pieslice([*(low - 22), *(low + 28)], 0, 90, outline=0, width=2)
        pen.text(tuple((low + high) / 2), f"{101 + number}", 0, anchor="mm", font_size=16)
    plan = np.array(sheet)
    for _ in range(4):
        pen.line((rng.uniform(100, 500, 2) + rng.normal(0, 18, (8, 2)).cumsum(0)).ravel().tolist(), 0, 2)
    truth = similarity(np.pi / 2 + rng.uniform(-0.04, 0.04), (400, 300), rng.uniform((270, 360), (290, 380)), 0.85)
    copy = rng.normal(resampled(gaussian_filter(np.array(sheet), 0.7), truth, (740, 560), 255), 15)
    paper = (copy > 150) & (rng.random(copy.shape) > 0.002)
    return Job(plan, np.uint8(255) * paper, (truth,), rng.uniform(50, (750, 550), (100, 2)), 0.5)


def distant_fields(rng):
    """Two fields of a slide scan that share only the microscope's dust and vignetting: no pose is right."""
    return Job(*microscope_fields(rng, (620, 0)))


def different_fingers(rng):
    """The ridges of two unrelated whorls, in the same oval: no pose is right."""
    y, x = np.indices((360, 300))
    oval, prints = np.hypot((x - 150) / 130, (y - 180) / 165) < 1, []
    for _ in range(2):
        radius = np.hypot(x - rng.uniform(120, 180), (y - rng.uniform(140, 220)) / rng.uniform(1, 1.4))
        phase = radius * 2 * np.pi / 9 + 2 * smooth_noise(rng, x.shape, 35)
        for u, v in spaced(rng, 40, (300, 360), 15):  # Each spiral in the phase makes one minutia.
            phase += rng.choice([-1, 1]) * np.arctan2(y - v, x - u)
        prints.append(exposed(rng, 235 - oval * 90 * (1 + np.tanh(2 * np.cos(phase))), 8))
    return Job(*prints)


LISTS = survey_markers, fingerprint_minutiae, drill_file_and_camera, forest_plot, odometry_and_gps, different_boards
IMAGES = neighbouring_fields, mri_contrasts, drone_and_satellite, photocopied_plan, distant_fields, different_fingers
JOBS = {make.__name__: make for make in LISTS + IMAGES}


def judged(job):
    """Run a job, and give its grade and what `align` said."""
    try:
        result = align(job.reference, job.scene, **job.options)
    except RastError as error:
        return "missed", f"refused: {error}"
    said = f"{result.verdict}: {result.message}"
    if not result.found:
        return "missed" if job.truths else "right", said
    if not job.truths:
        return "WRONG", said
    offsets = [transform(result.matrix, job.probes) - transform(truth, job.probes) for truth in job.truths]
    rms = np.linalg.norm(offsets, axis=(1, 2)).min() / np.sqrt(len(job.probes))
    grade = "right" if rms <= job.limit else "loose" if rms <= 5 * job.limit else "WRONG"
    return grade, f"error {rms:.3g} (limit {job.limit}); {said}"


def main():
    """Print a line for each job and seed, then the totals."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(JOBS))
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=3, help="how many seeds of each job")
    arguments, grades = parser.parse_args(), []
    if unknown := sorted(set(arguments.names) - set(JOBS)):
        parser.error(f"unknown jobs: {', '.join(unknown)}")
    for name in arguments.names or JOBS:
        for seed in range(arguments.seed, arguments.seed + arguments.seeds):
            job = JOBS[name](np.random.default_rng(seed))
            start = time.process_time()
            grade, details = judged(job)
            grades.append(grade)
            print(f"{name:22} {seed:3} {grade:6} {time.process_time() - start:5.1f} s  {details}", flush=True)
    print(", ".join(f"{grades.count(grade)} {grade}" for grade in ("right", "loose", "missed", "WRONG")))


if __name__ == "__main__":
    main()
