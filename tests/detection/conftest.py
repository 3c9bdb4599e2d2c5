"""Small made-up pictures: an emblem at a known place in clutter, and clutter alone."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from rast_ref.detection import POOLED, Pooled, save_model, train
from rast_ref.features.patches import Patches
from rast_ref.pipeline import PAPER
from rast_ref.quantizers.lbg import LBG

SMALL = replace(PAPER, feature=Patches(height=96, points=40, sizes=(7, 15), border=4), quantizer=LBG(clusters=128))


def blotches(seed, shape):
    return gaussian_filter(np.random.default_rng(seed).normal(size=shape), 2) > 0


def draw(seed, corner=None):
    """Give 96 x 128 pixels of clutter, with the 48 x 48 emblem's top-left corner at (x, y) if that is given."""
    image = 0.25 + 0.5 * blotches(seed, (96, 128))
    if corner is not None:
        x, y = corner
        image[y : y + 48, x : x + 48] = blotches(0, (48, 48))
    return np.round(gaussian_filter(image, 1) * 255).astype(np.uint8)


@pytest.fixture(scope="session")
def picture():
    return draw


@pytest.fixture(scope="session")
def small():
    return SMALL


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """train/ and test/, each with objects/ and background/. Object k has its emblem at (8 + 8k, 8 + 4k)."""
    root = tmp_path_factory.mktemp("pictures")
    for split, first, count in [("train", 100, 5), ("test", 200, 4)]:
        for name in ("objects", "background"):
            (root / split / name).mkdir(parents=True)
        for k in range(count):
            Image.fromarray(draw(first + k, (8 + 8 * k, 8 + 4 * k))).save(root / split / f"objects/{k}.png")
            Image.fromarray(draw(first + 50 + k)).save(root / split / f"background/{k}.png")
    return root


@pytest.fixture(scope="session")
def train_folders(folders):
    return folders / "train/objects", folders / "train/background"


@pytest.fixture(scope="session")
def test_folders(folders):
    return folders / "test/objects", folders / "test/background"


@pytest.fixture(scope="session")
def model(train_folders):
    return train(*train_folders, preset=SMALL).model


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "emblem.rast"
    save_model(model, path)
    return path


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/rast-ref"


@pytest.fixture(scope="session")
def small_pooled():
    return replace(POOLED, quantizer=replace(POOLED.quantizer, clusters=256), decision=Pooled(area=3000, points=1500))


@pytest.fixture(scope="session")
def crops():
    """Tight 56 x 56 crops of the emblem, and of clutter."""
    return [draw(seed, (4, 4))[:56, :56] for seed in range(1, 7)], [draw(seed)[:56, :56] for seed in range(11, 17)]


@pytest.fixture(scope="session")
def pooled(crops, small_pooled):
    return train(*crops, preset=small_pooled).model
