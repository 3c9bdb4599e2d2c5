"""Compare `find` with OpenCV's LINE-2D and rotated `matchTemplate`, on generated scenes of overlapping parts.

    python -m benchmarks.find_parts [--scenes 20] [--figure docs/images/find.png]

Each scene has three copies of a hook among four other parts, at any angle, on an unevenly lit and mottled ground.
A copy is due if 60% of its outline shows, and is found if a pose is within 4 pixels rms. Any other pose is false.
The peers need opencv-contrib-python-headless. They try every second degree, and keep scores above 90% and 0.7.
"""

import argparse
import time

import numpy as np
from PIL import Image
from scipy import ndimage

from rast_ref.finding import Template, find

SIZE, SIDE, NEAR = (480, 640), 150, 4.0
MIDDLE = (SIDE - 1) / 2 * (1 + 1j)


def capsule(z, start, end, radius):
    """The signed distance to a bar with round ends. Points are complex numbers."""
    along = ((z - start) / (end - start)).real.clip(0, 1)
    return np.abs(z - start - along * (end - start)) - radius


def hook(z):
    body = np.minimum.reduce([capsule(z, -42, 34, 9), capsule(z, 34, 34 + 36j, 9), capsule(z, 34 + 36j, 12 + 42j, 6)])
    return np.maximum(np.minimum(body, np.abs(z + 42) - 20), 9 - np.abs(z + 42))


def nut(z):
    return np.maximum(np.max([(z * 1j ** (k / 1.5)).real for k in range(6)], axis=0) - 30, 15 - np.abs(z))


def link(z):
    return np.maximum(capsule(z, -36, 36, 17), -capsule(z, -36, 10, 7))


def pixels(height, width):
    return np.arange(width) + 1j * np.arange(height)[:, None]


def photographed(image, rng, noise):
    return (255 * ndimage.gaussian_filter(image, 0.7) + rng.normal(0, noise, image.shape)).clip(0, 255).astype(np.uint8)


def template_and_outline():
    distance = hook(pixels(SIDE, SIDE) - MIDDLE)
    template = photographed(0.8 - 0.6 * (0.5 - distance).clip(0, 1), np.random.default_rng(0), 1)
    return template, pixels(SIDE, SIDE)[np.abs(distance) < 0.5]


def scene_and_truth(rng, outline):
    """Give a scene and, for each copy, where the outline's points lie and the share of them that nothing covers."""
    z, copies, laid = pixels(*SIZE), [], []
    scene = 0.7 + 1.2 * ndimage.gaussian_filter(rng.normal(size=SIZE), 5)
    for part in rng.permutation([hook, hook, hook, nut, nut, link, link]):
        centre, turn = complex(*rng.uniform(90, np.subtract(SIZE[::-1], 90))), np.exp(2j * np.pi * rng.random())
        scene += (rng.uniform(0.08, 0.3) - scene) * (0.5 - part((z - centre) / turn)).clip(0, 1)
        laid.append((part, centre, turn))
    for part, centre, turn in laid:
        if part is hook:
            places = centre + turn * (outline - MIDDLE)
            is_clear = np.all([other((places - c) / t) > 2 for other, c, t in laid if c != centre], axis=0)
            copies.append((places, is_clear.mean()))
    return photographed(scene * (0.75 + 0.25 * z.real / SIZE[1]), rng, 3), copies


def rast(template):
    prepared = Template(template)
    find(prepared, template)
    return lambda scene: [each.matrix[:2] for each in find(prepared, scene)]


def turned(template, cv2):
    for degrees in range(0, 360, 2):
        matrix = cv2.getRotationMatrix2D((MIDDLE.real, MIDDLE.imag), degrees, 1)
        yield matrix, cv2.warpAffine(template, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)


def apart(matrices):
    """Of poses that come best first, keep those over 30 pixels from every better one."""
    kept = []
    for matrix in matrices:
        if all(np.linalg.norm((matrix - other) @ (MIDDLE.real, MIDDLE.imag, 1)) > 30 for other in kept):
            kept.append(matrix)
    return kept


def shifted(matrix, x, y):
    return matrix + np.array([[0, 0, x], [0, 0, y]])


def line_2d(template):
    import cv2

    cv2.setNumThreads(1)
    detector, poses = cv2.linemod.getDefaultLINE(), []
    for matrix, image in turned(template, cv2):
        index, box = detector.addTemplate([np.dstack([image] * 3)], "part", np.array([], np.uint8))
        poses += [shifted(matrix, -box[0], -box[1])] if index >= 0 else []

    def search(scene):
        matches = detector.match([np.dstack([scene] * 3)], 90)[0]
        return apart(shifted(poses[each.template_id], each.x, each.y) for each in matches)

    return search


def match_template(template):
    import cv2

    matrices, images = zip(*turned(template, cv2), strict=True)

    def search(scene):
        scores = np.array([cv2.matchTemplate(scene, image, cv2.TM_CCOEFF_NORMED) for image in images])
        peaks = np.argwhere(scores > 0.7)[np.argsort(-scores[scores > 0.7])]
        return apart(shifted(matrices[k], x, y) for k, y, x in peaks)

    return search


def measure(method, template, outline, scenes):
    started = time.process_time()
    search = method(template)
    preparing, due, false, errors, seconds = time.process_time() - started, 0, 0, [], []
    for scene, copies in scenes:
        started = time.process_time()
        found = search(scene)
        seconds.append(time.process_time() - started)
        placed = [(1, 1j) @ matrix @ (outline.real, outline.imag, np.ones(len(outline))) for matrix in found]
        false += len(found)
        for places, visible in copies:
            error = min((np.sqrt(np.mean(np.abs(each - places) ** 2)) for each in placed), default=np.inf)
            false, due = false - (error <= NEAR), due + (visible >= 0.6)
            errors += [error] if error <= NEAR and visible >= 0.6 else []
    times = f"{1000 * preparing:.0f} | {1000 * np.median(seconds):.0f}"
    print(f"| {method.__name__} | {len(errors)} of {due} | {false} | {np.median(errors):.2f} | {times} |", flush=True)


def draw(template, scenes, path):
    """Set the template beside the overlay of the scene whose copies are the most hidden, while all are due."""
    scene, _ = min(scenes, key=lambda each: sum(visible if visible >= 0.6 else 9 for _, visible in each[1]))
    figure = Image.new("RGB", (SIDE + 20 + SIZE[1], SIZE[0]), "white")
    figure.paste(Image.fromarray(template), (0, (SIZE[0] - SIDE) // 2))
    figure.paste(find(template, scene).overlay(scene), (SIDE + 20, 0))
    figure.quantize(64, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(path, optimize=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scenes", type=int, default=20)
    parser.add_argument("--figure", help="draw the manual's picture there, and stop")
    given, rng = parser.parse_args(), np.random.default_rng(0)
    template, outline = template_and_outline()
    scenes = [scene_and_truth(rng, outline) for _ in range(given.scenes)]
    if given.figure:
        return draw(template, scenes, given.figure)
    print("| method | found | false | error, px | preparing, ms | a scene, ms |")
    for method in (rast, line_2d, match_template):
        measure(method, template, outline, scenes)


if __name__ == "__main__":
    main()
