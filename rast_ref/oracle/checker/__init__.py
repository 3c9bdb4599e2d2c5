"""An independent check of any answer. It shares no code with the search, the families or the qualities."""

from rast_ref.oracle.checker.boxes import MAX_TESTS, search_boxes
from rast_ref.oracle.checker.discs import enumerate_discs, suits_enumeration
from rast_ref.oracle.checker.scoring import NO_SLACK, Bracket, Scorer, Slack, linear_matrix

__all__ = ["MAX_TESTS", "Bracket", "Scorer", "Slack", "bracket", "linear_matrix"]


def bracket(scorer: Scorer, claim: float | None = None, slack: Slack = NO_SLACK, max_tests: int = MAX_TESTS) -> Bracket:
    """Enclose the best score, with `slack` added to every distance and angle.

    With a `claim`, do only the work that shows whether the best score exceeds it.
    """
    if suits_enumeration(scorer):
        return enumerate_discs(scorer, slack)
    return search_boxes(scorer, claim, slack, max_tests)
