"""The default detector: one template, learned from all object images and searched for at every size.

Read template.py, then searching.py and training.py.
"""

from rast_ref.detection.template.detector import POOLED, TemplateDetector
from rast_ref.detection.template.template import MOST_PLACES, Layout, Template

__all__ = ["MOST_PLACES", "POOLED", "Layout", "Template", "TemplateDetector"]
