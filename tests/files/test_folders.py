import os

import pytest
from PIL import Image

from rast_ref import RastError
from rast_ref.files.folders import list_images


def test_a_real_folder_gives_its_pictures_and_nothing_else(tmp_path):
    pictures = ["IMG 2.JPG", "a.png", "phone.HEIC", "été 2019/deep/b.jpeg"]
    litter = [
        "Thumbs.db",
        "._a.png",
        ".DS_Store",
        "notes.txt",
        "README.pdf",
        "logo.svg",
        "data.h5",
        ".cache/c.png",
        "__MACOSX/d.png",
        "@eaDir/e.jpg",
    ]
    for name in pictures + litter:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    Image.new("L", (4, 4)).save(tmp_path / "ünnamed", "PNG")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
    assert list_images(tmp_path) == [tmp_path / name for name in [*pictures, "ünnamed"]]


def test_links_are_followed_once(tmp_path):
    for name in ("given", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "elsewhere/a.png").touch()
    for name, target in [("more", "elsewhere"), ("same", "elsewhere"), ("loop", "given")]:
        (tmp_path / "given" / name).symlink_to(tmp_path / target)
    assert list_images(tmp_path / "given") == [tmp_path / "given/more/a.png"]


def test_an_empty_or_missing_folder_is_named(tmp_path):
    with pytest.raises(RastError, match="no images in"):
        list_images(tmp_path)
    with pytest.raises(RastError, match=r"cannot list .*missing"):
        list_images(tmp_path / "missing")
