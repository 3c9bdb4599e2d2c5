"""Seeded damage for the readers, and a cap on their memory. Set RAST_TRIALS for a longer run."""

import copy
import json
import os
import random
import re
from pathlib import Path

import pytest

from rast_ref import RastError

TRIALS = int(os.environ.get("RAST_TRIALS", 400))
HEADROOM = 400 * 2**20
SCRAPS = [
    *(bytes([mark]) for mark in b"\0\t\n\r \"#%'(),-.0:;[]e{|}\x1a\xff"),
    *(b"nan", b"1e999", b"-1", b"9" * 30, b"9" * 5000, b"x", b"y", b"\xff\xfe", b"\xef\xbb\xbf"),
    *("\u00b2".encode(), "\u0663".encode(), "\u2028".encode(), "\u00a0".encode()),
]
ODD_VALUES = [
    *(None, True, "", "1", "\ud800", [], {}, [[]], [[], []], [None], [[[0, 0]]], {"a": 1}),
    *(0, -1, 0.5, 10**9, 2**53, 10**30, 10**400, 1e-320, 1e-100, 1e100, -1e100, 1e308, float("nan"), float("inf")),
]


class Damage:
    """Makes the same spoilt copies on every run."""

    def __init__(self):
        self.random = random.Random(0)

    def of_bytes(self, samples, share=1):
        for _ in range(int(TRIALS * share)):
            data = self.random.choice(samples)
            for _ in range(self.random.randint(1, 3)):
                start = self.random.randint(0, len(data))
                end = start + self.random.choice([0, 0, 1, 1, 4, 20, len(data)])
                data = data[:start] + self.random.choice([b"", data[start:end] * 2, *SCRAPS]) + data[end:]
            yield data

    def of_documents(self, samples, share=1):
        for _ in range(int(TRIALS * share)):
            parent = document = copy.deepcopy(self.random.choice(samples))
            while True:
                key = self.random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
                if not (isinstance(parent[key], dict | list) and parent[key] and self.random.random() < 0.8):
                    break
                parent = parent[key]
            if self.random.random() < 0.1:
                del parent[key]
            else:
                parent[key] = self.random.choice(ODD_VALUES)
            yield document

    @staticmethod
    def survive(use, inputs):
        """Each input must be used or refused with a short message, and the damage must cause some refusals."""
        refusals, faults = 0, {}
        for each in inputs:
            try:
                use(each)
            except RastError as error:
                refusals += 1
                assert len(str(error)) < 2000
            except Exception as error:
                faults.setdefault(f"{type(error).__name__}: {str(error)[:70]}", repr(each)[:1500])
        assert not faults, "\n".join(f"{fault}\n    {each}" for fault, each in faults.items())
        assert refusals


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Save bytes or JSON. Nothing waits for the disk, as it would for a file that is synced or overwritten."""
    monkeypatch.setattr("os.fsync", lambda _: None)

    def save(data, name="input"):
        (tmp_path / name).unlink(missing_ok=True)
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
        return tmp_path / name

    return save


@pytest.fixture
def damage():
    """Give the damage, and let the process grow by no more than HEADROOM, where the system says how large it is."""
    if not (status := Path("/proc/self/status")).exists():
        yield Damage()
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_AS)
    cap = 1024 * int(re.search(r"VmSize:\s*(\d+)", status.read_text())[1]) + HEADROOM
    resource.setrlimit(resource.RLIMIT_AS, (cap if before[0] < 0 else min(cap, before[0]), before[1]))
    yield Damage()
    resource.setrlimit(resource.RLIMIT_AS, before)
