"""`align`: the everyday call, which chooses what the caller left out and tests the answer against chance.

api.py loads the inputs, and task.py turns them into points and allowed pairs. hunt.py collects poses, from guesses
(constellations.py, descriptors.py) and from the search (searches.py). judge.py refines and weighs each one
(pairing.py, fitting.py, chance.py), and verdict.py says what they show.
"""

from rast_ref.alignment.api import align, align_instances, align_many
from rast_ref.alignment.report import angles_of
from rast_ref.alignment.result import Alignment, Rival
from rast_ref.alignment.searches import Problem

__all__ = ["Alignment", "Problem", "Rival", "align", "align_instances", "align_many", "angles_of"]
