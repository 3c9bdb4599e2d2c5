"""The promises of every plugin. They are tested on the typical calls that each kind's module lists."""

import copy
import dataclasses
import json
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from rast_ref.registry import KINDS, Plugin
from rast_ref.testing import family, feature, matcher, quality, quantizer
from rast_ref.testing.promises import BrokenPromise, Call, require

MODULES = {"feature": feature, "quantizer": quantizer, "family": family, "quality": quality, "matcher": matcher}


def kind_of(plugin: object) -> ModuleType | None:
    return next((MODULES[kind] for kind, protocol in KINDS.items() if isinstance(plugin, protocol)), None)


def options_are_stored(plugin: Any) -> None:
    """It is a frozen dataclass, and its options build it again after a trip through JSON."""
    is_frozen = dataclasses.is_dataclass(plugin) and plugin.__dataclass_params__.frozen  # type: ignore[union-attr]
    require(is_frozen, f"{type(plugin).__name__} needs @dataclass(frozen=True)")
    entry = Plugin("plugin", type(plugin).__name__, type(plugin), "")
    options = {option.name: getattr(plugin, option.name) for option in entry.options}
    for name, value in options.items():
        require(_is_plain(value), f"the option {name} is {value!r}: use numbers, strings, booleans, None or tuples")
    rebuilt = entry.create(json.loads(json.dumps(options, default=lambda number: number.item())))
    for name, value in options.items():
        require(
            getattr(rebuilt, name) == value, f"the option {name} = {value!r} came back as {getattr(rebuilt, name)!r}"
        )


def inputs_are_unchanged(plugin: Any) -> None:
    """It changes none of its inputs, and accepts them read-only."""
    for method, arguments in _calls(plugin):
        given = copy.deepcopy(arguments)
        getattr(plugin, method)(*given)
        _require_same(arguments, given, f"{method} changed its argument")
        for _, array in _leaves(given):
            if isinstance(array, np.ndarray):
                array.flags.writeable = False
        getattr(plugin, method)(*given)


def is_deterministic(plugin: Any) -> None:
    """Equal input gives equal output, whatever was called in between."""
    calls = _calls(plugin)
    results, first = [], []
    for call in calls:
        results.append(_results(plugin, [call])[0])
        first.append(copy.deepcopy(results[-1]))
    for (method, _), kept, before in zip(calls, results, first, strict=True):
        _require_same(before, kept, f"a later call overwrote what {method} gave, in its result")
    for call, before in zip(calls[::-1], first[::-1], strict=True):
        _require_same(before, _results(plugin, [call])[0], f"two equal calls of {call[0]} differ in their result")


def works_in_a_worker(plugin: Any) -> None:
    """It can be sent to another process, and gives the same output there."""
    from joblib import Parallel, delayed

    calls = _calls(plugin)
    here = _results(plugin, calls)
    (there,) = Parallel(2, backend="loky")([delayed(_results)(plugin, calls)])
    for (method, _), ours, theirs in zip(calls, here, there, strict=True):
        # A worker has fewer threads, so a library may add numbers in another order.
        _require_same(ours, theirs, f"in a worker, {method} differs in its result", tolerance=1e-4)


def _calls(plugin: Any) -> list[Call]:
    kind: Any = kind_of(plugin)
    return list(kind.calls(plugin))


def _results(plugin: Any, calls: list[Call]) -> list[Any]:
    return [getattr(plugin, method)(*copy.deepcopy(arguments)) for method, arguments in calls]


def _is_plain(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float | np.number | np.bool_)


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Give the arrays and numbers inside a value, each with its path of attributes and keys."""
    if dataclasses.is_dataclass(value):
        parts = {f".{name}": part for name, part in vars(value).items()}
    elif isinstance(value, Mapping | tuple):
        parts = {
            f"[{key!r}]": part for key, part in (value.items() if isinstance(value, Mapping) else enumerate(value))
        }
    else:
        yield path, value
        return
    for step, part in parts.items():
        yield from _leaves(part, path + step)


def _require_same(one: Any, other: Any, what: str, tolerance: float = 0.0) -> None:
    ones, others = dict(_leaves(one)), dict(_leaves(other))
    require(ones.keys() == others.keys(), f"{what}: the parts {sorted(ones)} against {sorted(others)}")
    for path in ones:
        a, b = np.asarray(ones[path]), np.asarray(others[path])
        require(a.shape == b.shape, f"{what}{path}: shape {a.shape} against {b.shape}")
        same = a == b
        if a.dtype.kind in "fc":
            same = np.isclose(a, b, 0, tolerance * np.abs(a[np.isfinite(a)]).max(initial=0), equal_nan=True)
        if not np.all(same):
            index = np.unravel_index(np.argmin(same), a.shape)
            raise BrokenPromise(f"{what}{path}{list(map(int, index)) or ''}: {a[index]} against {b[index]}")


CHECKS = (options_are_stored, inputs_are_unchanged, is_deterministic, works_in_a_worker)
