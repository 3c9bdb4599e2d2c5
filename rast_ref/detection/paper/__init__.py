"""The detector of the paper's section 5. Read detector.py first."""

from rast_ref.detection.paper.detector import PaperDetector

__all__ = ["PaperDetector"]
