"""Check the numbers that users give as options."""

import math
from numbers import Integral, Real

from rast_ref.errors import RastError

LARGEST = 1e100  # squares and products of coordinates must stay finite


def require_whole(name: str, value: object, low: int, high: int | None = None) -> None:
    """Refuse anything but a whole number from `low` to `high`."""
    whole = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None
    if whole is None or whole < low or (high is not None and whole > high):
        span = f"of {low} or more" if high is None else f"from {low} to {high}"
        raise RastError(f"{name} is {value!r}: give a whole number {span}")


def require_positive(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 1 / LARGEST <= float(value) <= LARGEST:
        raise RastError(f"{name} is {value!r}: give a finite number above 0")


def require_share(name: str, value: object, zero: bool = True) -> None:
    """Refuse anything but a number from 0 to 1."""
    if not (isinstance(value, Real) and 0 <= float(value) <= 1 and (zero or value)):
        raise RastError(f"{name} is {value!r}: give a number {'from 0 to' if zero else 'above 0, and at most'} 1")


def limit(name: str, value: object, zero: bool = True) -> float:
    """Read a limit, such as a number of seconds. None is no limit."""
    if value is None:
        return math.inf
    if not isinstance(value, Real) or not (float(value) > 0 or (zero and value == 0)):
        raise RastError(f"{name} is {value!r}: give a number {'of 0 or more' if zero else 'above 0'}")
    return float(value)


def require_choice(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise RastError(f"{name} is {value!r}: give {' or '.join(map(repr, choices))}")
