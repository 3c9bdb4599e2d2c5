"""The object detector: by one template pooled from all references, or by each reference as in the paper's section 5."""

from rast_ref.decisions import BestHalf, Pooled
from rast_ref.detection.detecting import Detection, Location, detect, figure
from rast_ref.detection.evaluating import Evaluation, evaluate, plot_roc
from rast_ref.detection.model import Model
from rast_ref.detection.model_file import load_model, save_model
from rast_ref.detection.presets import POOLED
from rast_ref.detection.running import Run
from rast_ref.detection.sources import Unreadable
from rast_ref.detection.training import Training, train
from rast_ref.pipeline import PAPER

__all__ = [
    "PAPER",
    "POOLED",
    "BestHalf",
    "Detection",
    "Evaluation",
    "Location",
    "Model",
    "Pooled",
    "Run",
    "Training",
    "Unreadable",
    "detect",
    "evaluate",
    "figure",
    "load_model",
    "plot_roc",
    "save_model",
    "train",
]
