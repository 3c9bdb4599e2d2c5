"""The detector's presets, by the names that users type."""

from rast_ref.decisions import Pooled
from rast_ref.errors import RastError
from rast_ref.families import RST
from rast_ref.features.grid import GradientGrid
from rast_ref.pipeline import PAPER, Preset
from rast_ref.qualities import Bounded
from rast_ref.quantizers.lbg import LBG

POOLED = Preset(
    GradientGrid(),
    LBG(dimensions=32, dropped=0, clusters=1024, labels_per_descriptor=2, iterations=4),
    RST(angle=0, scale=1),  # the pyramid covers the scales
    Bounded(9.2),  # no three points of the feature's grid lie on a circle of this radius, so ties are rare
    Pooled(),
)


def preset(name: str) -> Preset:
    presets = {"pooled": POOLED, "paper": PAPER}
    if name not in presets:
        raise RastError(f"there is no preset named '{name}': choose from {', '.join(presets)}")
    return presets[name]
