"""An alignment as JSON. files/transformation.py reads it back."""

import json

import numpy as np

from rast_ref.alignment.result import Alignment
from rast_ref.files.transformation import VERSION
from rast_ref.interfaces import Family


def as_json(result: Alignment, **names: str) -> str:
    """Write an alignment on one line. Angles are in radians, rows count from 0, and an unlimited end is null."""
    problem, rival = result.problem, result.rival
    record = {
        "version": VERSION,
        **names,
        "found": result.found,
        "verdict": result.verdict,
        "message": result.message,
        "advice": result.advice,
        "family": result.family_name,
        "matrix": result.matrix,
        "inverse": result.inverse,
        "parameters": result.parameters,
        "mirrored": result.mirrored,
        "shapes": result.shapes,
        "first_pixels": [reading.first_pixel for reading in result.inputs],
        "inputs": [{"summary": reading.summary, "columns": reading.columns} for reading in result.inputs],
        "rms": result.rms,
        "tolerance": result.tolerance,
        "error": result.error,
        "agreement": result.agreement,
        "evidence": result.evidence,
        "rival": rival and vars(rival),
        "notes": result.notes,
        "ranges": _ranges(result.family),
        "tolerances": result.tolerances,
        "score": result.match.score,
        "upper_bound": result.match.upper_bound,
        "status": result.match.status,
        "certificate": {
            "covers": problem.covers,
            "candidates": problem.size,
            "ranges": _ranges(problem.family),
            "reach": problem.quality.reach,
            "count": problem.count,
            "min_score": problem.min_score,
            "matrix": result.searched_matrix,
        },
        "pairs": result.pairs,
        "points": np.hstack([result.reference_xy[result.pairs[:, 0]], result.scene_xy[result.pairs[:, 1]]]),
        "residuals": result.residuals,
    }
    return json.dumps(record, default=lambda array: array.tolist(), allow_nan=False)


def _ranges(family: Family) -> dict[str, list[float | None]]:
    return {name: [end if np.isfinite(end) else None for end in ends] for name, ends in family.ranges.items()}
