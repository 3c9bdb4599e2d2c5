"""The detector's default preset."""

from rast_ref.decisions import Pooled
from rast_ref.families import RST
from rast_ref.features.grid import GradientGrid
from rast_ref.pipeline import Preset
from rast_ref.qualities import Bounded
from rast_ref.quantizers.lbg import LBG

POOLED = Preset(
    GradientGrid(),
    LBG(dimensions=32, dropped=0, clusters=1024, labels_per_descriptor=2, iterations=4),
    RST(angle=0, scale=1),  # the pyramid covers the scales
    Bounded(9.2),  # no three points of the feature's grid lie on a circle of this radius, so ties are rare
    Pooled(),
)
