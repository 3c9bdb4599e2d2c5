"""The paper's feature: square patches of several sizes about each salient point (section 3)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from rast_ref.errors import RastError
from rast_ref.features.resizing import extract_rescaled
from rast_ref.features.salient import salient_points
from rast_ref.hookspecs import hookimpl
from rast_ref.interfaces import Feature, Features
from rast_ref.options import require_share, require_whole
from rast_ref.points import Floats, Integers

SMALLEST_SIDE = 8  # pixels; enlarging less than this would only invent detail
LARGEST_PATCH = 255


@dataclass(frozen=True)
class Patches:
    """Grey patches of several sizes about wavelet salient points.

    height: the image is first rescaled to this height; None leaves it as it is.
    points: the most salient points to keep.
    sizes: the sides of the patches about each point. A patch's group is the index of its size.
    side: every patch is rescaled to side x side, and those values are its descriptor.
    border: no point lies within this many pixels of the edge.
    level_weight: what each wavelet level adds to a point's saliency, relative to the next finer one.
    floor: points whose saliency is no higher are left out.

    >>> import pywt
    >>> Patches().extract(pywt.data.camera() / 255).descriptors.shape
    (2000, 225)
    """

    height: int | None = 225
    points: int = 500
    sizes: tuple[int, ...] = (7, 11, 21, 31)
    side: int = 15
    border: int = 15
    level_weight: float = 0.5
    floor: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.sizes, tuple):
            object.__setattr__(self, "sizes", tuple(np.ravel(self.sizes).tolist()))
        if self.height is not None:
            require_whole("height", self.height, SMALLEST_SIDE)
        require_whole("points", self.points, 1)
        require_whole("side", self.side, 1, LARGEST_PATCH)
        require_whole("border", self.border, 0)
        require_share("level_weight", self.level_weight)
        require_share("floor", self.floor)
        for size in self.sizes:
            require_whole("a patch size", size, 1, LARGEST_PATCH)
        if not self.sizes or any(size % 2 == 0 for size in self.sizes):
            raise RastError(f"sizes is {self.sizes}: give one or more odd numbers, so that a patch has a centre pixel")

    def extract(self, image: Floats) -> Features:
        if min(image.shape) < SMALLEST_SIDE:
            return Features(np.empty((0, 2)), np.empty((0, self.side**2), np.float32), np.empty(0, np.intp))
        return extract_rescaled(self._extract, image, len(image) / (self.height or len(image)))

    def _extract(self, image: Floats) -> Features:
        xy = salient_points(image, self.points, self.border, self.level_weight, self.floor)
        descriptors = np.concatenate([patches(image, xy, size, self.side) for size in self.sizes])
        return Features(np.tile(xy, (len(self.sizes), 1)), descriptors, np.arange(len(self.sizes)).repeat(len(xy)))


def patches(image: Floats, xy: Integers, size: int, side: int) -> Floats:
    """Cut the size x size patch about each (x, y), zero beyond the image, and rescale it: (n, side * side)."""
    cut = sliding_window_view(np.pad(image, size // 2), (size, size))[xy[:, 1], xy[:, 0]]
    # Rescaling is linear, so rescaling the identity gives the (side, size) matrix that does it along one axis.
    identity = Image.fromarray(np.eye(size, dtype=np.float32))
    resize = np.asarray(identity.resize((size, side), Image.Resampling.BILINEAR))
    resized: Floats = resize @ cut @ resize.T
    return resized.reshape(len(xy), side * side)


@hookimpl
def rast_feature() -> dict[str, type[Feature]]:
    return {"patches": Patches}
