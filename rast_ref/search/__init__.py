"""The branch-and-bound search. Read problem.py and then textbook.py; fast/ gives the same answers sooner."""

from rast_ref.search.api import evaluate, match, match_many, score
from rast_ref.search.candidates import TooManyPairs, candidate_pairs
from rast_ref.search.poses import Pose, Poses, candidate_poses, distinct_poses
from rast_ref.search.problem import Count, Problem, reaches
from rast_ref.search.result import Match, Status, score_and_pairs
from rast_ref.search.successive import SuccessiveMatches, best_matches

__all__ = [
    "Count",
    "Match",
    "Pose",
    "Poses",
    "Problem",
    "Status",
    "SuccessiveMatches",
    "TooManyPairs",
    "best_matches",
    "candidate_pairs",
    "candidate_poses",
    "distinct_poses",
    "evaluate",
    "match",
    "match_many",
    "reaches",
    "score",
    "score_and_pairs",
]
