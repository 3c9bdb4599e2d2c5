"""An existing file is never lost to a failed write."""

import os

import pytest
import pywt.data

from rast_ref import RastError
from rast_ref.files.atomic import writing
from rast_ref.files.pictures import save
from rast_ref.registry import Registry
from rast_ref.testing.scaffold import write_scaffold

resource = pytest.importorskip("resource")


def refused_with_room_for(size, write):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with pytest.raises(RastError, match="cannot write"):
            write()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".pgm"])
def test_a_disk_that_fills_at_the_last_byte(tmp_path, suffix):
    picture, path = pywt.data.aero()[:150, :150], tmp_path / f"old{suffix}"
    save(picture, path)
    old = path.read_bytes()
    refused_with_room_for(len(old) - 1, lambda: save(picture, path))
    assert path.read_bytes() == old and list(tmp_path.iterdir()) == [path]


def test_a_full_disk_leaves_no_part_of_a_new_plugin(tmp_path):
    refused_with_room_for(100, lambda: write_scaffold("family", "mine", tmp_path, Registry()))
    assert not list(tmp_path.iterdir())


def test_a_read_only_file_is_kept(tmp_path, monkeypatch):
    (path := tmp_path / "old").write_text("old")
    path.chmod(0o444)
    if os.geteuid() == 0:  # who may write anything
        monkeypatch.setattr("os.access", lambda *_: False)
    with pytest.raises(RastError, match="read-only"), writing(path):
        pass
    assert path.read_text() == "old"


@pytest.mark.parametrize("name", ["", "no/folder", "a" * 300])
def test_a_name_that_cannot_be_written(tmp_path, name):
    with pytest.raises(RastError, match="cannot write"), writing(tmp_path / name):
        pass
