"""A malformed model is used or refused: no crash or hang."""

import json
from pathlib import Path

import numpy as np
import pytest
import pywt.data

from rast_ref.detection import detect, load_model
from rast_ref.registry import Registry

MODELS = sorted((Path(__file__).parents[1] / "detection").glob("*.rast"))
ODD_ARRAYS = [np.zeros(0), np.zeros((0, 2)), np.array(1), np.array(["a"]), np.full((3, 2), np.nan), np.ones((2, 2, 2))]


@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.stem)
def test_models(damage, saved, model):
    def use(path):
        list(detect(load_model(path, registry).with_references(1), [picture]))

    def use_with(changes):
        with (path := saved(b"")).open("ab") as file:
            np.savez(file, **arrays | changes)
        use(path)

    def use_header(header):
        use_with({"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})

    arrays, registry, picture = dict(np.load(model)), Registry(), pywt.data.aero()[:96, :128]
    names = [name for name in arrays if not name.startswith("references/") or name.startswith("references/0/")]
    damage.survive(lambda data: use(saved(data)), damage.of_bytes([model.read_bytes()], share=0.1))
    damage.survive(use_with, [{name: array} for name in names for array in ODD_ARRAYS])
    damage.survive(use_header, damage.of_documents([json.loads(arrays["header"].tobytes())], share=0.2))
