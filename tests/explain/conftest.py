import json
import re

import numpy as np
import pytest

from rast_ref import RST, Bounded, explain


@pytest.fixture(scope="session")
def problem():
    """Eight of ten points, turned and scaled, among clutter: a search of a few thousand boxes."""
    rng = np.random.default_rng(0)
    reference = rng.uniform(0, 50, (10, 2))
    scene = np.vstack([1.05 * reference[:8] @ [[0.8, 0.6], [-0.6, 0.8]] + (60, 10), rng.uniform(0, 100, (12, 2))])
    return reference, scene, RST(scale=(0.9, 1.1)), Bounded(1.0)


@pytest.fixture(scope="session")
def recording(problem):
    return explain.record(*problem)


@pytest.fixture(scope="session")
def data_of():
    """Read the data out of a page, with the fields of its story at the top."""

    def data_of(page):
        data = json.loads(re.search('type="application/json">(.*?)</script>', page)[1])
        return data | data["story"]

    return data_of
