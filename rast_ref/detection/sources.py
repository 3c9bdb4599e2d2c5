"""The images that a caller gives: folders, files, Pillow images or arrays."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import joblib
import numpy as np
from PIL import Image

from rast_ref.errors import RastError
from rast_ref.files.folders import list_images
from rast_ref.files.images import ImageSource, read_pixels

Images = ImageSource | Iterable[ImageSource]
"""A folder, one image, or any number of folders and images."""


@dataclass(frozen=True, eq=False)
class Source:
    name: str  # the path as given, or the place in the caller's list
    short_name: str  # the same without the folders above the one given, so that a model holds no private path
    image: ImageSource
    digest: str  # of the content: equal for copies of a file, and different once it is edited

    def random(self) -> np.random.Generator:
        """Give random numbers that depend on this image alone."""
        return np.random.default_rng(int(self.digest, 16))


@dataclass(frozen=True)
class Unreadable:
    """An image that was left out, and why."""

    name: str
    reason: str


def list_sources(images: Images, role: str) -> tuple[list[Source], list[Unreadable]]:
    """Open out folders and name every image. `role` names those that have no path, as in "objects[3]"."""
    is_one = isinstance(images, str | os.PathLike | Image.Image | np.ndarray)
    if not is_one and not isinstance(images, Iterable):
        raise RastError(f"{role} is {images!r}: give a folder, an image, or a list of them")
    named: list[tuple[str, str, ImageSource]] = []
    for number, image in enumerate(cast(Iterable[ImageSource], [images] if is_one else images)):
        if not isinstance(image, str | os.PathLike):
            named.append((f"{role}[{number}]", f"{role}[{number}]", image))
        elif image != "" and Path(image).is_dir():
            named += [(str(path), path.relative_to(image).as_posix(), path) for path in list_images(image)]
        else:
            named.append((str(image), Path(image).name, image))
    sources, unreadable = [], []
    for name, short_name, image in named:
        try:
            digest = _digest(image)
            # The file that is read later must be the one that was hashed, even if the caller changes folder.
            fixed = Path(image).absolute() if isinstance(image, str | os.PathLike) else image
            sources.append(Source(name, short_name, fixed, digest))
        except RastError as error:
            unreadable.append(Unreadable(name, str(error)))
    return sources, unreadable


def list_classes(objects: Images, background: Images) -> tuple[list[Source], list[Source], list[Unreadable]]:
    """List both classes. Neither may be empty, and no image may be in both."""
    (with_object, lost), (without, also_lost) = list_sources(objects, "objects"), list_sources(background, "background")
    require_some(len(with_object), "object", lost)
    require_some(len(without), "background", also_lost)
    names = {source.digest: source.name for source in with_object}
    for source in without:
        if source.digest in names and _is_readable(source):
            raise RastError(
                f"the object image {names[source.digest]} is also the background image {source.name}: "
                "keep each image in one class, and neither folder inside the other"
            )
    return with_object, without, lost + also_lost


def require_some(count: int, role: str, unreadable: list[Unreadable]) -> None:
    if count == 0:
        cause = unreadable[0].reason if unreadable else "give at least one"
        raise RastError(f"there is no {role} image to use: {cause}")


def _is_readable(source: Source) -> bool:
    try:
        read_pixels(source.image)
    except RastError:
        return False
    return True


def _digest(image: ImageSource) -> str:
    if not isinstance(image, str | os.PathLike):
        return str(joblib.hash(read_pixels(image)))
    if Path(image).exists() and not Path(image).is_file():
        raise RastError(f"'{image}' is not an ordinary file: give an image file or a folder")
    try:
        with Path(image).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise RastError(f"cannot read {image}: {error.strerror}; check the path") from error
