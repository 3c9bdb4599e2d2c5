"""The detector of the paper's section 5. detector.py is the method, and best_half.py only saves time."""

from rast_ref.detection.paper.detector import PaperDetector

__all__ = ["PaperDetector"]
