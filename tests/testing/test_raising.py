"""A plugin that raises in a command is named in one line, and the status is not that of "no match"."""

import os

import pytest
import pywt
from PIL import Image

PLUGIN = """
from dataclasses import dataclass
from rast_ref.plugin import hookimpl

@dataclass(frozen=True)
class Broken:
    def extract(self, image):
        return {error}

@hookimpl
def rast_feature():
    return dict(broken=Broken)
"""


@pytest.mark.parametrize(("error", "name"), [("1 / 0", "ZeroDivisionError"), ("open('absent')", "FileNotFoundError")])
def test_align_names_the_plugin(cli, tmp_path, monkeypatch, error, name):
    (tmp_path / "broken.py").write_text(PLUGIN.format(error=error))
    (info := tmp_path / "dist_broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: dist-broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[rast_ref]\nbroken = broken\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    Image.fromarray(pywt.data.ascent()).save(tmp_path / "a.png")
    run = cli("align", "a.png", "a.png", "--feature", "broken", cwd=tmp_path)
    assert run.returncode == 2 and len(run.stderr.splitlines()) == 1, run.stderr
    assert f"the feature 'broken' from dist-broken raised {name} at " in run.stderr
