"""Malformed tables, problems, answers and transformations are used or refused: no crash or hang."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from rast_ref import RastError
from rast_ref.files.tables import read_table, write_table
from rast_ref.files.transformation import Transformation
from rast_ref.oracle import answer, read_problem, serve, vectors, verify, verify_files
from rast_ref.oracle.claims import FLOAT64
from rast_ref.oracle.documents import encode
from rast_ref.oracle.judge import judge
from tests.files.test_tables import SAME_POINTS

CASES = ("pivot", "weights/heavy", "labels/several", "candidates/unsorted", "gaussian/formula", "affine/order")
OTHER_TASKS = ("k-best/removal", "box-bound/scale", "salient-points/few-levels", "patches/cut", "quantize/several")
SAVED = {"version": 1, "matrix": [[0, -2, 10], [2, 0, 20], [0, 0, 1]], "shapes": [[4, 6], [40, 12]]}


@pytest.fixture(scope="module")
def cases():
    return [case for case in vectors() if case.document["id"] in CASES + OTHER_TASKS]


def npy(array=None, **header):
    file = io.BytesIO()
    if header:
        np.lib.format.write_array_header_1_0(file, {"fortran_order": False, **header})
    else:
        np.save(file, array)
    return file.getvalue()


def test_tables(damage, saved, tmp_path):
    def use(data):
        table = read_table(saved(data), damage.random.choice([None, None, "2,3", "x,y"]))
        assert np.isfinite(table.xy).all() and len(table.xy)
        write_table(table, table.xy + 0.5, moved := tmp_path / damage.random.choice(["out.csv", "out.npy"]))
        moved.unlink()

    texts = [text.encode(encoding) for text in SAME_POINTS.values() for encoding in ("utf-8", "utf-8", "utf-16")]
    damage.survive(use, damage.of_bytes(texts, share=4))
    damage.survive(use, damage.of_bytes([npy(np.eye(2)), npy(np.ones(2, [("x", "f4"), ("y", "i2"), ("a", "U2")]))]))


@pytest.mark.parametrize(
    "make",
    [
        lambda: b"x,y," * 20_000 + b"\n" + b"1,2," * 20_000,
        lambda: (b"1.5 " * 20_000 + b"\n") * 2,
        lambda: b"1" * 10**5 + b",2\n",
        lambda: b'"' * 10**7,
        lambda: b',"' * 10**5,
        lambda: b" " * 10**5 + b"x\n1 2 3\n",
        lambda: b"# x" + b" (" * 10**5 + b"\n1 2 3\n",
        lambda: b"1,2,3,4" + b" " * 10**5 + b"#a\n",
        lambda: npy(descr="<f8", shape=(10**12, 2)),
        lambda: npy(descr="|V0", shape=(2, 10**12)),
        lambda: npy(np.ones((2, 10**6), np.uint8)),
    ],
)
def test_tables_that_could_take_all_time_or_memory(damage, saved, make):
    with pytest.raises(RastError):
        read_table(saved(make()))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_problems(damage, cases):
    documents = [case.document for case in cases]
    damage.survive(lambda document: encode(answer(document, max_tests=2000)), damage.of_documents(documents))
    for data in damage.of_bytes([json.dumps(document).encode() for document in documents], share=0.5):
        serve(io.BytesIO(data), sink := io.BytesIO(), max_tests=2000)
        assert all(json.loads(line)["version"] == 1 for line in sink.getvalue().splitlines())


def test_answers(damage, cases):
    searches = [case for case in cases if case.problem is not None]
    pairs = [{"problem": case.document, "answer": case.expected} for case in searches]

    def use(pair):
        if all(isinstance(pair.get(part), dict) for part in ("problem", "answer")):
            verify(read_problem(pair["problem"]), pair["answer"], max_tests=1)

    damage.survive(use, damage.of_documents(pairs))
    for case in cases:
        for reply in damage.of_documents([case.expected], share=0.05):
            judge(case, reply, FLOAT64)


def test_files_of_answers(damage, cases, saved):
    case = next(case for case in cases if case.task == "match")
    problem, replies = saved(case.document, "problem"), damage.of_bytes([json.dumps(case.expected).encode()])
    damage.survive(lambda data: verify_files(problem, saved(data), max_tests=1), replies)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_transformations(damage, saved, tmp_path):
    def use(data):
        transformation = Transformation.read(saved(data))
        transformation.inverted().move(table, moved := tmp_path / "out.csv")
        assert np.isfinite(np.loadtxt(moved, delimiter=",")).all()
        moved.unlink()
        transformation.move(tmp_path / "in.png", moved := tmp_path / "out.png")
        moved.unlink()

    table = saved(b"1,2\n0,0\n", "in.csv")
    Image.new("L", (6, 4), 200).save(tmp_path / "in.png")
    damage.survive(use, [*damage.of_documents([SAVED]), *damage.of_bytes([json.dumps(SAVED).encode()])])


@pytest.mark.parametrize("read", [read_table, Transformation.read, lambda path: verify_files(path, path)])
def test_a_huge_file_is_refused_unread(damage, tmp_path, read):
    with (tmp_path / "film").open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(RastError, match="larger than"):
        read(tmp_path / "film")
