"""The options that `align`, `explain` and `compare` share."""

from typing import Annotated, Any, TypeVar

from typer import Option

from rast_ref.cli._shared import load_registry, plugin_options
from rast_ref.errors import RastError

Value = TypeVar("Value")
Name = str | None
TWICE = "Give it twice if the scene's differs."
Columns = Annotated[
    list[str] | None,
    Option(help="A table's x and y, by name or by number from 1: 2,3. Give it twice if the scene's differ."),
]
AngleColumn = Annotated[list[str] | None, Option(help=f"A table's column of directions, from +x towards +y. {TWICE}")]
AngleUnit = Annotated[Name, Option(help="degrees or radians, if that column's name does not say.")]
ErrorColumn = Annotated[Name, Option(help="The reference's column of position errors, which scale the tolerance.")]
Page = Annotated[list[int] | None, Option(min=1, help=f"Which page of a stack or sheet of a workbook, from 1. {TWICE}")]
Channel = Annotated[list[int] | None, Option(min=1, help=f"Which channel of an image, from 1. {TWICE}")]
Tolerance = Annotated[float | None, Option(help="How far apart a pair may be, in scene units.")]
FamilyName = Annotated[Name, Option(help="rst, affine, homography, or a plugin's. By default, the simplest that fits.")]
QualityName = Annotated[Name, Option(help="bounded (the default), gaussian, or a plugin's.")]
PresetName = Annotated[Name, Option(help="paper: the paper's features, ranges and tolerance.")]
Scales = Annotated[Name, Option(metavar="LOW,HIGH", help="The range of scales, or one to fix it.")]
Angles = Annotated[Name, Option(metavar="LOW,HIGH", help="The range of angles in degrees, or one to fix it.")]
Mirror = Annotated[bool, Option("--mirror", help="Also try the reference flipped.")]
Paired = Annotated[bool, Option("--paired", help="Row i corresponds to row i, though most may be wrong.")]


def of_each(option: str, values: list[Value] | None) -> tuple[Value | None, Value | None]:
    """Give the reference's value of an option, and the scene's. One value holds for both."""
    if len(values or []) > 2:
        raise RastError(f"{option} is given more than twice: give it for the reference, and then for the scene")
    return (values[0], values[-1]) if values else (None, None)


def columns_of_each(columns: list[str] | None) -> tuple[Name, Name]:
    return of_each("--columns", columns)


def settings_for(names: dict[str, Name], scale: Name, angle: Name, settings: list[str] | None) -> dict[str, Any]:
    """Read --scale, --angle and --set for the plugins and the preset that are named."""
    from rast_ref.alignment.options import DEFAULT_NAMES, Options

    load_registry()
    ranges = [f"family.{name}={text}" for name, text in (("scale", scale), ("angle", angle)) if text]
    return plugin_options(ranges + (settings or []), *map(Options.of(names).plugin, DEFAULT_NAMES))
