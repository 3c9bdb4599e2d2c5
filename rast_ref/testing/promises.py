"""What all checks share. A check is a function of a plugin, and its docstring opens with the promise."""

from collections.abc import Callable
from typing import Any

import numpy as np

Check = Callable[[Any], None]
Call = tuple[str, tuple[Any, ...]]  # the name of a method, and typical arguments for it


class BrokenPromise(AssertionError):
    """A plugin does not keep its contract. The message gives a counterexample."""


class NotPromised(Exception):
    """The check is of an optional promise, which the plugin does not make."""


def require(kept: object, counterexample: str) -> None:
    if not kept:
        raise BrokenPromise(counterexample)


def require_array(name: str, value: Any, shape: tuple[int | None, ...], kinds: str = "f") -> None:
    """Require a finite array of a shape, in which None is any length, and of one of NumPy's dtype kinds."""
    wanted = {"f": "floats", "iu": "integers", "c": "complex numbers"}[kinds]
    sides = str(shape).replace("None", "any")
    require(isinstance(value, np.ndarray), f"{name} is a {type(value).__name__}, not an array of {wanted}, {sides}")
    fits = value.ndim == len(shape) and all(side in (None, its) for side, its in zip(shape, value.shape, strict=True))
    require(fits, f"{name} has shape {value.shape}, not {sides}")
    require(value.dtype.kind in kinds, f"{name} holds {value.dtype}, not {wanted}")
    require(np.isfinite(value).all(), f"{name} holds NaN or infinity")
