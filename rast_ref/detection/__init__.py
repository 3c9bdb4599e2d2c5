"""Object detection: paper/ is the method of the paper's section 5, and template/ is the default one."""

from rast_ref.decisions import BestHalf, Pooled
from rast_ref.detection.calibration import FALSE_ALARMS
from rast_ref.detection.detecting import Detection, detect, figure
from rast_ref.detection.evaluating import Evaluation, check_plot, evaluate, plot_roc
from rast_ref.detection.interface import Location
from rast_ref.detection.model import Model, Training, train
from rast_ref.detection.model_file import load_model, save_model
from rast_ref.detection.roc import Roc
from rast_ref.detection.running import Run
from rast_ref.detection.sources import Unreadable
from rast_ref.detection.template import POOLED
from rast_ref.pipeline import PAPER

__all__ = [
    "FALSE_ALARMS",
    "PAPER",
    "POOLED",
    "BestHalf",
    "Detection",
    "Evaluation",
    "Location",
    "Model",
    "Pooled",
    "Roc",
    "Run",
    "Training",
    "Unreadable",
    "check_plot",
    "detect",
    "evaluate",
    "figure",
    "load_model",
    "plot_roc",
    "save_model",
    "train",
]
