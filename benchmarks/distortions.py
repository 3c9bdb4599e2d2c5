"""Does `check-port` catch a port that is our own search on a slightly distorted problem?

    python -m benchmarks.distortions

Each port changes one field. The first problem of the default run that it fails is printed.
"""

import sys

import numpy as np

from rast_ref import RastError
from rast_ref.oracle import answer, random_cases, vectors
from rast_ref.oracle.cases import boundary_cases
from rast_ref.oracle.claims import FLOAT64
from rast_ref.oracle.judge import judge
from rast_ref.oracle.solve import CAPABILITIES

NUMBERS = {
    "larger by 1e-8": lambda value: np.multiply(value, 1 + 1e-8).tolist(),
    "smaller by 1e-8": lambda value: np.multiply(value, 1 - 1e-8).tolist(),
    "in float32": lambda value: np.array(value, np.float32).tolist(),
}
RANGES = {
    "without its lowest 0.01%": lambda low, high: [low + (high - low) / 1e4, high],
    "without its top 0.01%": lambda low, high: [low, high - (high - low) / 1e4],
    "0.01% wider below": lambda low, high: [low - (high - low) / 1e4, high],
    "0.01% wider above": lambda low, high: [low, high + (high - low) / 1e4],
}


def changed(document, path, change):
    """Copy a document, with the field at a path such as "scene.xy" changed if it is there."""
    key, _, rest = path.partition(".")
    if document.get(key) is None:
        return document
    return document | {key: changed(document[key], rest, change) if rest else change(document[key])}


def distortions():
    """Give {name: (path, change)}."""
    sizes = ("tolerance", "sigma", "cutoff", "min_score", "angle_tolerance", "pivot", "reference.xy", "scene.xy")
    columns = ("reference.weights", "reference.tolerances", "reference.angles", "scene.angles")
    found = {f"{path} {how}": (path, change) for path in sizes + columns for how, change in NUMBERS.items()}
    for name in "tx", "ty", "angle", "scale", "scale_x", "scale_y", "shear":
        found |= {f"{name} {how}": (f"ranges.{name}", lambda ends, f=f: f(*ends)) for how, f in RANGES.items()}
        found[f"{name} in float32"] = f"ranges.{name}", NUMBERS["in float32"]
    for side in "reference", "scene":
        labels = f"{side}.labels"
        found[f"{labels} modulo 2^48"] = labels, lambda labels: np.fmod(labels, 2**48).tolist()
        found[f"{labels} without signs"] = labels, lambda labels: np.abs(labels).tolist()
        found[f"{labels}, 256 a point"] = labels, lambda rows: [r[:256] if isinstance(r, list) else r for r in rows]
        found[f"{side}, 30,000 points"] = side, lambda points: {key: each[:30_000] for key, each in points.items()}
    for path in "reference.labels", "scene.labels", "reference.weights", "reference.tolerances", "scene.angles":
        found[f"{path}, 30,000 entries"] = path, lambda column: column[:30_000] + column[:1] * (len(column) - 30_000)
    return found | {
        "65,536 candidates": ("candidates", lambda pairs: pairs[:65_536]),
        "k at most 256": ("k", lambda k: min(k, 256)),
        "k one more": ("k", lambda k: k + 1),
        "gap 5% larger": ("gap", lambda gap: 1.05 * gap),
        "gap at least 0.01": ("gap", lambda gap: max(gap, 0.01)),
        "max_boxes in 16 bits": ("max_boxes", lambda boxes: boxes % 2**16),
        "never distinct": ("count", lambda count: "reference" if isinstance(count, str) else count),
        "never undirected": ("undirected", lambda _: False),
        "256 salient points": ("count", lambda count: count if isinstance(count, str) else min(count, 256)),
        "a wider border": ("border", lambda border: border + 1),
        "256 rows of an image": ("image", lambda rows: rows[:256]),
        "256 centres": ("centres", lambda rows: rows[:256]),
    }


def first_failure(cases, path, change, precision=FLOAT64):
    """Give the id of the first case that the distorted port fails, and the kind of fault."""
    for case in cases:
        if (distorted := changed(case.document, path, change)) != case.document:
            try:
                reply = answer(distorted)
            except RastError:  # a refusal would make the distortion too easy to catch
                continue
            if fault := judge(case, reply, precision):
                return case.document["id"], fault.kind
    return None


if __name__ == "__main__":
    cases = [*boundary_cases(0, CAPABILITIES, FLOAT64), *vectors(), *random_cases(1000, 0, CAPABILITIES)]
    failures = []
    for name, (path, change) in distortions().items():
        failures.append(first_failure(cases, path, change))
        print(f"{name}: {failures[-1] or 'MISSED'}", flush=True)
    print(f"caught {sum(map(bool, failures))} of {len(failures)}")
    sys.exit(not all(failures))
