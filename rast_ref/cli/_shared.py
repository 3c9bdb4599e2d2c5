"""What several commands share: plugin options, and Ctrl-C."""

import ast
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

from rast_ref.errors import RastError

if TYPE_CHECKING:
    from rast_ref.registry import Plugin, Registry

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KIND.OPTION=VALUE",
        help="A plugin's option, such as family.angle=-10,10 (degrees). `rast-ref plugins` lists them.",
    ),
]


def load_registry() -> "Registry":
    """Load the plugins, and name those that are broken."""
    from rast_ref.registry import Registry

    registry = Registry()
    for fault in registry.faults:
        print(f"rast-ref: {fault}", file=sys.stderr)
    return registry


def plugin_options(settings: list[str] | None, *plugins: "Plugin") -> dict[str, dict[str, Any]]:
    """Read each `--set KIND.OPTION=VALUE` as {kind: {option: value}} for the plugins in use, angles in radians."""
    in_use = {plugin.kind: plugin for plugin in plugins}
    options: dict[str, dict[str, Any]] = {kind: {} for kind in in_use}
    for setting in settings or []:
        key, equals, text = setting.partition("=")
        kind, _, name = key.strip().partition(".")
        if not (equals and name and kind in in_use):
            raise RastError(f"--set {setting}: write KIND.OPTION=VALUE, where KIND is one of {', '.join(in_use)}")
        value = _literal(text.strip())
        if any(option.name == name and option.is_angle for option in in_use[kind].options):
            try:
                value = np.radians(np.array(value, float)).tolist()
            except (TypeError, ValueError) as error:
                raise RastError(f"--set {setting}: give the angle as a number of degrees, or as LOW,HIGH") from error
        options[kind][name] = value
    return options


@contextmanager
def stop_on_interrupt() -> Iterator[Callable[[], bool]]:
    """Give a `stop` for the search: the first Ctrl-C ends it with its best match so far, the second quits."""
    pressed = threading.Event()

    def handle(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, handle)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, previous)


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return {"true": True, "false": False, "none": None}.get(text.lower(), text)
