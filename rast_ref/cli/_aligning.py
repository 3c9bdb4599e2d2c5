"""The options that `align`, `explain` and `compare` share."""

from typing import Annotated, Any

from typer import Option

from rast_ref.cli._shared import load_registry, plugin_options
from rast_ref.errors import RastError

Name = str | None
Columns = Annotated[
    list[str] | None,
    Option(help="A table's x and y, by name or by number from 1: 2,3. Give it twice if the scene's differ."),
]
Tolerance = Annotated[float | None, Option(help="How far apart a pair may be, in scene units.")]
FamilyName = Annotated[Name, Option(help="rst (the default), affine, or a plugin's.")]
QualityName = Annotated[Name, Option(help="bounded (the default), gaussian, or a plugin's.")]
PresetName = Annotated[Name, Option(help="paper: the paper's features, ranges and tolerance.")]
Scales = Annotated[Name, Option(metavar="LOW,HIGH", help="The range of scales, or one to fix it.")]
Angles = Annotated[Name, Option(metavar="LOW,HIGH", help="The range of angles in degrees, or one to fix it.")]
Mirror = Annotated[bool, Option("--mirror", help="Also try the reference flipped.")]
Paired = Annotated[bool, Option("--paired", help="Row i corresponds to row i, though most may be wrong.")]


def columns_of_each(columns: list[str] | None) -> tuple[Name, Name]:
    """Give the reference's choice of columns, and the scene's."""
    if len(columns or []) > 2:
        raise RastError("--columns is given more than twice: give it for the reference, and then for the scene")
    return (columns[0], columns[-1]) if columns else (None, None)


def settings_for(names: dict[str, Name], scale: Name, angle: Name, settings: list[str] | None) -> dict[str, Any]:
    """Read --scale, --angle and --set for the plugins and the preset that are named."""
    from rast_ref.alignment.options import DEFAULT_NAMES, Options

    load_registry()
    ranges = [f"family.{name}={text}" for name, text in (("scale", scale), ("angle", angle)) if text]
    return plugin_options(ranges + (settings or []), *map(Options.of(names).plugin, DEFAULT_NAMES))
