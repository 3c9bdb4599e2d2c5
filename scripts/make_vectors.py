"""Write the vectors in rast_ref/oracle/vectors: `python -m scripts.make_vectors`.

A search vector is written only if the independent checker verifies its answer, and if that answer has the score that
the vector was designed to have.
"""

import gzip
from pathlib import Path

from rast_ref.files.atomic import writing
from rast_ref.oracle import answer, verify
from rast_ref.oracle.documents import encode
from rast_ref.oracle.stages import STAGES
from scripts.large_vectors import large_vectors
from scripts.search_vectors import box_vectors, search_vectors
from scripts.stage_vectors import large_stage_vectors, stage_vectors

FOLDER = Path(__file__).parents[1] / "rast_ref" / "oracle" / "vectors"


def designs():
    return {
        "stages.jsonl": [*stage_vectors(), *box_vectors()],
        "search.jsonl": list(search_vectors()),
        "large.jsonl.gz": [*large_stage_vectors(), *large_vectors()],
    }


def answered(vector):
    designed, problem = vector.pop("score", None), vector["problem"]
    reply = {"version": 1, "id": problem["id"]} | vector["answer"] if "answer" in vector else answer(problem)
    if problem["task"] not in STAGES:
        outcome, reason = verify(problem, reply)
        assert outcome == "verified", f"{problem['id']}: {reason}"
        scores = [match["score"] for match in reply["matches"]] if "matches" in reply else reply.get("score")
        assert designed in (None, scores), f"{problem['id']} scores {scores}, not {designed}"
    if len(reply.get("pairs", ())) > 1000:  # they are optional, and would double the file
        del reply["pairs"]
    return vector | {"answer": reply}


if __name__ == "__main__":
    for name, vectors in designs().items():
        lines = b"".join(encode(answered(vector)) for vector in vectors)
        with writing(FOLDER / name) as file:
            file.write(gzip.compress(lines, mtime=0) if name.endswith(".gz") else lines)
        print(f"{name}: {len(vectors)} vectors")
