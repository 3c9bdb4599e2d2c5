"""`align`: the everyday call, which chooses what the caller left out, and tests the answer before it says "found".

    inputs.py -> representations.py -> hypotheses/ -> verification/ -> motions.py -> choice.py -> verdicts.py

api.py runs these stages. exploration.py joins the hypotheses to their verification, and estimate.py turns a verified
pose into a matrix. certificate.py states what the search proves about it, and
constants.py holds every number that can change an answer.
"""

from rast_ref.alignment.api import align, align_instances, align_many
from rast_ref.alignment.certificate import Problem
from rast_ref.alignment.report import angles_of
from rast_ref.alignment.result import Alignment, Rival
from rast_ref.alignment.stack import StackAlignment, align_stack

__all__ = [
    "Alignment",
    "Problem",
    "Rival",
    "StackAlignment",
    "align",
    "align_instances",
    "align_many",
    "align_stack",
    "angles_of",
]
