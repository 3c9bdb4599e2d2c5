"""`rast-ref plugins`: list what is registered, check a plugin, or start a new one."""

import dataclasses
import json
import re
import shlex
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

from rast_ref.cli._shared import AsJson, Settings, load_registry, plugin_options

if TYPE_CHECKING:
    from rast_ref.registry import Option


def register(app: typer.Typer) -> None:
    group = typer.Typer(rich_markup_mode=None)
    group.callback(invoke_without_command=True)(plugins)
    group.command()(check)
    group.command()(new)
    app.add_typer(group, name="plugins")


def plugins(context: typer.Context, as_json: AsJson = False) -> None:
    """List the plugins and their options, check one, or start one."""
    if context.invoked_subcommand:
        return
    registry = load_registry()
    if as_json:
        listed = [
            {
                "kind": plugin.kind,
                "name": plugin.name,
                "provider": plugin.provider,
                "summary": plugin.summary,
                "options": {option.name: _default(option) for option in plugin.options},
            }
            for plugin in registry.plugins.values()
        ]
        print(json.dumps({"plugins": listed, "faults": registry.faults}, indent=2, default=repr))
        return
    for plugin in registry.plugins.values():
        print(f"{plugin.kind} {plugin.name} (from {plugin.provider}): {plugin.summary}")
        for option in plugin.options:
            print(f"    {plugin.kind}.{option.name}{_as_typed(option)}")


def check(
    name: Annotated[str | None, typer.Argument(help="A name that `rast-ref plugins` lists. By default, all.")] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Test that a plugin keeps the promises of its interface."""
    from rast_ref.registry import Registry
    from rast_ref.testing.running import example_of, run_checks

    registry = load_registry() if name is None else Registry()  # an unknown name's message has the faults
    chosen = list(registry.plugins.values()) if name is None else registry.named(name)
    options = plugin_options(settings, *chosen)
    instances = [example_of(plugin, options[plugin.kind]) for plugin in chosen]
    records, broken = [], 0
    for plugin, instance in zip(chosen, instances, strict=True):
        outcomes = list(run_checks(instance))
        broken += sum(outcome.status == "broken" for outcome in outcomes)
        records.append({"kind": plugin.kind, "name": plugin.name, "checks": list(map(dataclasses.asdict, outcomes))})
        if not as_json:
            print(f"{plugin.kind} {plugin.name} (from {plugin.provider})", *outcomes, "", sep="\n", flush=True)
    faults = registry.faults if name is None else []
    if as_json:
        print(json.dumps({"passed": not (broken or faults), "plugins": records, "faults": faults}, indent=2))
    else:
        print(f"broken promises: {broken}" + f"; plugins that did not load: {len(faults)}" * bool(faults))
    raise typer.Exit(int(bool(broken or faults)))


def new(
    kind: Annotated[str, typer.Argument(help="feature, quantizer, family, quality or matcher.")],
    name: Annotated[str, typer.Argument(help="What users will call it, such as my-idea.")],
    into: Annotated[Path, typer.Option(metavar="DIR", help="Where to make its folder.")] = Path(),
) -> None:
    """Write a working plugin, with its entry point and test."""
    from rast_ref.testing.scaffold import write_scaffold

    module = write_scaffold(kind, name, into, load_registry())
    print(f"wrote {module.parent}; the plugin is {module.name}. Next:")
    # The pip of another environment would look for rast-ref in a package index.
    print("   ", shlex.join([sys.executable, "-m", "pip", "install", "-e", str(module.parent.absolute())]))
    print(f"    rast-ref plugins check {name}")


def blame(error: Exception) -> str | None:
    """Name the installed plugin that an error passed through last, if any, and the line of its code."""
    from rast_ref.registry import Registry

    outsiders = [plugin for plugin in Registry().plugins.values() if plugin.provider != "rast-ref"]
    # The traceback from a worker process survives only as text.
    places = re.findall(r'File "(.*)", line (\d+)', "".join(traceback.format_exception(error)))
    for file, line in reversed(places):
        if culprits := [plugin for plugin in outsiders if file in _source_files(plugin.cls)]:
            names = " or ".join(f"the {plugin.kind} '{plugin.name}'" for plugin in culprits)
            return (
                f"{names} from {culprits[0].provider} raised {type(error).__name__} at {file}:{line}: "
                f"{' '.join(str(error).split())}; test it with `rast-ref plugins check {culprits[0].name}`"
            )
    return None


def _source_files(cls: type) -> list[str | None]:
    """Give the files that define a class and its bases, other than ours."""
    modules = [base.__module__ for base in cls.__mro__ if not base.__module__.startswith("rast_ref.")]
    return [getattr(sys.modules.get(module), "__file__", None) for module in modules]


def _default(option: "Option") -> Any:
    return None if option.default is dataclasses.MISSING else option.default


def _as_typed(option: "Option") -> str:
    if option.default is dataclasses.MISSING:
        return " (required)"
    if option.is_angle and option.default is not None:
        return "=" + ",".join(f"{end:g}" for end in np.degrees(np.ravel(option.default))) + " (degrees)"
    return "=" + (",".join(map(str, option.default)) if isinstance(option.default, tuple) else str(option.default))
