"""Find the installed plugins, and build them by name. Built-ins load exactly as outsiders do."""

import dataclasses
import inspect
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from importlib.metadata import EntryPoint, entry_points
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pluggy

from rast_ref import hookspecs
from rast_ref.errors import RastError
from rast_ref.interfaces import INTERFACE_VERSION, RADIANS, Family, Feature, Matcher, Quality, Quantizer

GROUP = "rast_ref"
KINDS = {"feature": Feature, "quantizer": Quantizer, "family": Family, "quality": Quality, "matcher": Matcher}
BUILT_IN = (
    "features.patches",
    "features.grid",
    "features.blobs",
    "features.edges",
    "features.centroids",
    "quantizers.lbg",
    "families",
    "qualities",
    "matcher",
)


@dataclasses.dataclass(frozen=True)
class Option:
    name: str
    default: Any  # dataclasses.MISSING if the user must give it
    hint: Any  # its annotation

    @property
    def is_angle(self) -> bool:
        return _is_angle(self.hint)


@dataclasses.dataclass(frozen=True)
class Plugin:
    """A registered class."""

    kind: str
    name: str
    cls: type[Any]
    provider: str

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.cls) or "").partition("\n")[0]

    @property
    def options(self) -> list[Option]:
        return options_of(self.cls)

    def create(self, options: Mapping[str, Any]) -> Any:
        """Build the class. Lists become tuples, so options may come straight from JSON."""
        known, subject = {option.name: option for option in self.options}, f"the {self.kind} '{self.name}'"
        if unknown := sorted(set(options) - set(known)):
            raise RastError(f"{subject} has no option '{unknown[0]}': it has {', '.join(known) or 'none'}")
        for name, option in known.items():
            if option.default is dataclasses.MISSING and name not in options:
                raise RastError(f"{subject} needs its option '{name}': give it, as in --set {self.kind}.{name}=VALUE")
        given = {name: _read(value, known[name].hint) for name, value in options.items()}
        try:
            instance = self.cls(**given)
        except (TypeError, ValueError) as error:
            raise RastError(f"{subject} cannot take the options {given}: {error}") from error
        for name, value in given.items():  # after the plugin's own checks, whose messages say more
            if not _fits(value, known[name].hint):
                wanted = inspect.formatannotation(get_type_hints(self.cls)[name])
                raise RastError(f"the option '{name}' of {subject} is {value!r}: give a value of type {wanted}")
        return instance


class Registry:
    """The plugins that are installed now. `faults` has one message for each that did not load."""

    def __init__(self) -> None:
        self.plugins: dict[tuple[str, str], Plugin] = {}
        self.faults: list[str] = []
        built_in = [EntryPoint(module, f"rast_ref.{module}", GROUP) for module in BUILT_IN]
        for entry in [*built_in, *sorted(entry_points(group=GROUP), key=lambda entry: (entry.name, entry.value))]:
            provider = entry.dist.name if entry.dist else "rast-ref"
            try:
                with redirect_stdout(sys.stderr):  # standard output is for results
                    self.register(entry.load(), provider)
            except (Exception, SystemExit) as error:  # whatever a plugin does wrong, the others still load
                cause = error if isinstance(error, RastError) else f"{type(error).__name__}: {error}"
                self.faults.append(f"plugin '{entry.name}' from {provider} did not load: {cause}")

    def register(self, module: object, provider: str) -> None:
        """Add all that a module's hooks give, or nothing if any of it is faulty."""
        if (version := getattr(module, "INTERFACE_VERSION", 1)) != INTERFACE_VERSION:
            raise RastError(
                f"it was built for interface version {version!r}, and this is version {INTERFACE_VERSION}: "
                "upgrade the older of the two"
            )
        manager = pluggy.PluginManager(GROUP)
        manager.add_hookspecs(hookspecs)
        manager.register(module)
        hooks = f"give it one of the hooks {', '.join(f'rast_{kind}' for kind in KINDS)}, marked @hookimpl"
        try:
            manager.check_pending()
        except pluggy.PluginValidationError as error:
            raise RastError(f"{str(error).partition(' in plugin')[0]}: {hooks}") from error
        found = []
        for kind in KINDS:
            given = getattr(manager.hook, f"rast_{kind}")()
            if hasattr(module, f"rast_{kind}") and not (given and isinstance(given[0], Mapping)):
                raise RastError(f"its hook rast_{kind} must be marked @hookimpl, and return {{name: class}}")
            found += [Plugin(kind, name, cls, provider) for classes in given for name, cls in classes.items()]
        if not found:
            raise RastError(f"it registers nothing: {hooks}")
        for plugin in found:
            self._check(plugin)
        self.plugins |= {(plugin.kind, plugin.name): plugin for plugin in found}

    def find(self, kind: str, name: str) -> Plugin:
        if (kind, name) not in self.plugins:
            raise self._unknown(kind, name, [other for its_kind, other in self.plugins if its_kind == kind])
        return self.plugins[kind, name]

    def named(self, name: str) -> list[Plugin]:
        """Give the plugins of any kind that have a name."""
        if not (found := [plugin for plugin in self.plugins.values() if plugin.name == name]):
            raise self._unknown("plugin", name, [other for _, other in self.plugins])
        return found

    def create(self, kind: str, name: str, options: Mapping[str, Any] | None = None) -> Any:
        return self.find(kind, name).create(options or {})

    def describe(self, instance: Any) -> tuple[str, dict[str, Any]]:
        """Give the name and options from which `create` builds an instance again."""
        for plugin in self.plugins.values():
            if type(instance) is plugin.cls:
                return plugin.name, {option.name: getattr(instance, option.name) for option in plugin.options}
        raise RastError(
            f"{type(instance).__name__} is not a registered plugin: install it with an entry point in '{GROUP}'"
        )

    def _unknown(self, kind: str, name: str, installed: list[str]) -> RastError:
        message = f"there is no {kind} named '{name}': install it or choose from {', '.join(installed) or 'none'}"
        return RastError("; ".join([message, *self.faults]))

    def _check(self, plugin: Plugin) -> None:
        if other := self.plugins.get((plugin.kind, plugin.name)):
            step = "rename or remove one"
            if other.provider == "rast-ref":
                step = f"the built-in one is used, so run `pip uninstall {plugin.provider}`, or rename the plugin's"
            raise RastError(f"the {plugin.kind} name '{plugin.name}' is taken by {other.provider}: {step}")
        if not (isinstance(plugin.name, str) and plugin.name):
            raise RastError(f"a {plugin.kind} is named {plugin.name!r}: its hook must return {{name: class}}")
        if not (isinstance(plugin.cls, type) and dataclasses.is_dataclass(plugin.cls)):
            raise RastError(f"the {plugin.kind} '{plugin.name}' must be a dataclass, with its options as fields")
        has = {*dir(plugin.cls), *(option.name for option in plugin.options)}
        needs = [name for name in vars(KINDS[plugin.kind]) if name == "__call__" or not name.startswith("_")]
        if missing := [name for name in needs if name not in has]:
            raise RastError(f"the {plugin.kind} '{plugin.name}' lacks {', '.join(missing)}")


def options_of(cls: type[Any]) -> list[Option]:
    """Give the options of a plugin's class, which are the fields of a dataclass."""
    hints = get_type_hints(cls, include_extras=True)
    return [
        Option(
            field.name, field.default_factory() if callable(field.default_factory) else field.default, hints[field.name]
        )
        for field in dataclasses.fields(cls)
        if field.init
    ]


def _is_angle(hint: Any) -> bool:
    return any(part == RADIANS if get_origin(hint) is Annotated else _is_angle(part) for part in get_args(hint))


def _read(value: Any, hint: Any) -> Any:
    """Give a value as its option wants it. One item stands for a tuple of one, since that is how people type it."""
    value = _frozen(value)
    return (value,) if not _fits(value, hint) and _fits((value,), hint) else value


def _frozen(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def _fits(value: Any, hint: Any) -> bool:
    """Is a value of an option's type? A type that options should not have is left to the plugin."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _fits(value, parts[0])
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin is tuple and isinstance(value, tuple):
        parts = parts[:1] * len(value) if parts[-1:] == (...,) else parts
        return len(value) == len(parts) and all(map(_fits, value, parts))
    if hint in (int, float):
        return isinstance(value, Integral if hint is int else Real) and not isinstance(value, bool)
    return isinstance(value, origin or hint) if (origin or hint) in (bool, str, tuple, NoneType) else True
