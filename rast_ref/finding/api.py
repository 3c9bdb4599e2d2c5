"""`find`: every copy of a part, from one picture of it.

1. Take oriented edge points from both pictures, at a resolution that suits the size of the part.
2. Search for every pose at which enough of a few of the outline's points may lie on edges.
3. Fit each such candidate to the edges, and measure the share of the whole outline that is seen.
4. Going from the best, keep the candidates whose edges no better one has explained.
5. Drop those that chance explains.
6. If the pictures were shrunk, fit the copies again at a finer resolution.
"""

import math
import os
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from typing import Any

from rast_ref.errors import RastError
from rast_ref.families import RST
from rast_ref.families.ranges import FULL_CIRCLE
from rast_ref.files.images import ImageSource, read_grey
from rast_ref.finding import constants
from rast_ref.finding.candidates import Candidate, distinct_copies, fitted, search, sharpened, without_look_alikes
from rast_ref.finding.chance import beyond_chance
from rast_ref.finding.result import Instances
from rast_ref.finding.template import Template
from rast_ref.finding.view import View
from rast_ref.interfaces import Range
from rast_ref.options import limit, require_share
from rast_ref.points import Floats


class UnusableScene(RastError):
    """A fault of one scene, which need not end the search of others."""


def find(
    template: Template | Any,
    scene: ImageSource,
    *,
    scale: Range = 1.0,
    angle: Range = FULL_CIRCLE,
    min_share: float = 0.5,
    false_alarms: float = 0.01,
    tolerance: float | None = None,
    mask: ImageSource | None = None,
    polarity: bool = True,
    time_limit: float | None = None,
    stop: Callable[[], bool] | None = None,
) -> Instances:
    """Find every copy of a part in a picture, the best first.

    template: a `Template`, or what one is made from: a picture, a line drawing, or a table of outline points.
    scene: a path, a Pillow image or an array.
    scale, angle (radians): a range, or one number.
    min_share: the least share of the outline that must be seen.
    false_alarms: how many copies chance may give in a scene without the part. With infinity, `min_share` alone decides.
    tolerance: how far from the outline an edge may lie, in the scene's pixels, from 1. By default it follows the
        part's size and blur.
    mask, polarity: as for `Template`.
    time_limit (seconds), stop (polled): each ends the search early, with the copies found so far.

    >>> import numpy as np
    >>> part, scene = np.zeros((40, 40)), np.zeros((90, 120))
    >>> part[10:30, 5:35] = scene[20:40, 10:40] = scene[50:80, 80:100] = 1
    >>> sorted((round(each.x, 1), round(each.y, 1)) for each in find(part, scene))
    [(24.5, 29.5), (89.5, 64.5)]
    """
    deadline = time.monotonic() + limit("time_limit", time_limit)
    require_share("min_share", min_share, zero=False)
    false_alarms = limit("false_alarms", false_alarms, zero=False)
    if stop is not None and not callable(stop):
        raise RastError(f"stop is {stop!r}: give a function")
    angles, scales = RST(angle=angle, scale=scale).shape_ranges().values()
    if not isinstance(template, Template):
        template = Template(template, mask, polarity=polarity)
    elif mask is not None or not polarity:
        raise RastError("the template is already prepared: give mask and polarity to Template(...) instead")

    zoom = _working_zoom(template, scales[0], tolerance)
    view = View(_read_scene(scene, template, scales[0]), zoom, angles, scales, template.strength)
    sharp_zoom = max(view.zoom, _zoom(constants.WORKING_RADIUS / (template.radius * scales[0])))
    candidates, is_complete = list[Candidate](), True
    for outline in template.outlines(view.zoom * view.typical_scale):
        symmetry = outline.symmetry
        if symmetry > 1:  # unless detail that was shrunk away breaks it
            symmetry = min(symmetry, template.at_zoom(outline, sharp_zoom * view.typical_scale).symmetry)
        poses, has_ended = search(
            outline, symmetry, view, min_share, lambda: time.monotonic() >= deadline or bool(stop and stop())
        )
        candidates += fitted(outline, symmetry, view, poses, min_share)
        is_complete &= has_ended
    distinct = distinct_copies(candidates, len(view.edge_map.z), min_share)
    is_real = beyond_chance([rivals[0] for rivals in distinct], view, false_alarms)
    copies = without_look_alikes(list(compress(distinct, is_real)), min_share)

    fine = replace(view, zoom=_zoom(constants.FINAL_RADIUS / (template.radius * scales[0])))
    instances = sharpened(copies, template, fine) if fine.zoom > view.zoom else [each[0].instance() for each in copies]
    instances.sort(key=lambda each: -each.share)
    tolerance, rejected = constants.TOLERANCE / view.zoom, len(distinct) - len(copies)
    return Instances(tuple(instances), is_complete, float(min_share), tolerance, angles, scales, rejected)


def _working_zoom(template: Template, scale: float, tolerance: float | None) -> float:
    """Shrink the scene so that the tolerance is a pixel. That also removes detail which is finer than it."""
    if tolerance is None:
        return _zoom(constants.TOLERANCE / (template.tolerance * scale))
    if not constants.TOLERANCE <= limit("tolerance", tolerance) < math.inf:
        raise RastError(f"tolerance is {tolerance!r}: give a finite number of pixels, 1 or more")
    return constants.TOLERANCE / tolerance


def _zoom(wanted: float) -> float:
    return wanted if wanted < constants.LEAST_SHRINKING else 1.0


def _read_scene(scene: ImageSource, template: Template, scale: float) -> Floats:
    try:
        grey = read_grey(scene)
    except RastError as error:
        raise UnusableScene(str(error)) from error
    length, breadth, (height, width) = template.length * scale, template.breadth * scale, grey.shape
    if length > math.hypot(height, width) or breadth > min(height, width):
        name = scene if isinstance(scene, str | os.PathLike) else "the scene"
        raise UnusableScene(
            f"the part in {template.name} is {length:.0f} x {breadth:.0f} pixels at a scale of {scale:g}, larger than "
            f"{name}, which is {width} x {height}: give the template first, or a smaller scale"
        )
    return grey
