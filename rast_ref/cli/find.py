"""`rast-ref find`: list every copy of a part in some pictures."""

import json
import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rast_ref.cli._outputs import destinations, make_room, tell
from rast_ref.cli._shared import AsJson
from rast_ref.errors import RastError, printable

if TYPE_CHECKING:
    from rast_ref.finding import Instances, Template


def register(app: typer.Typer) -> None:
    app.command()(find)


def find(
    template: Annotated[Path, typer.Argument(help="A picture of the part, a line drawing, or a table of its outline.")],
    scenes: Annotated[list[Path], typer.Argument(metavar="SCENE...", help="Pictures, or folders of them.")],
    scale: Annotated[str, typer.Option(metavar="LOW,HIGH", help="The copies' size over the template's.")] = "1",
    angle: Annotated[str, typer.Option(metavar="LOW,HIGH", help="Degrees, from +x towards +y.")] = "-180,180",
    min_share: Annotated[float, typer.Option(help="The least share of the outline that must be seen.")] = 0.5,
    false_alarms: Annotated[float, typer.Option(help="Chance finds to allow in a scene; inf for no test.")] = 0.01,
    tolerance: Annotated[
        float | None, typer.Option(help="How far from the outline an edge may lie, in pixels.")
    ] = None,
    mask: Annotated[Path | None, typer.Option(help="A picture that is black where the template is ignored.")] = None,
    ignore_polarity: Annotated[bool, typer.Option("--ignore-polarity", help="Allow inverted contrast.")] = False,
    overlay: Annotated[Path | None, typer.Option(help="Draw the copies in this file, or folder for several.")] = None,
    time_limit: Annotated[float | None, typer.Option(help="Seconds for the search of each scene.")] = None,
    jobs: Annotated[int | None, typer.Option(help="Processes; -1 for all cores. By default, as many as pay.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find every copy of a part, from one picture of it.

    Exits with 0 if any scene has a copy, 1 if none has, and 2 if a scene could not be searched.
    """
    from rast_ref.files.folders import list_images
    from rast_ref.files.pictures import image_format
    from rast_ref.finding import Template
    from rast_ref.jobs import ProgressLine, Workers

    options = {"min_share": min_share, "false_alarms": false_alarms, "tolerance": tolerance, "time_limit": time_limit}
    ranges = {"scale": _range("--scale", scale), "angle": tuple(map(math.radians, _range("--angle", angle)))}
    pictures = [path for given in scenes for path in (list_images(given) if given.is_dir() else [given])]
    overlays = destinations(overlay, pictures, ".found.png") if overlay else [None] * len(pictures)
    for path in filter(None, overlays):
        image_format(path)
    work = partial(_search, Template(template, mask, polarity=not ignore_polarity), options | ranges)
    make_room(overlays, [template, mask, *scenes])

    rows, has_found = list[dict[str, Any]](), False
    with ProgressLine() as progress:
        results = Workers(jobs, progress=progress).map(work, list(zip(pictures, overlays, strict=True)), "Finding")
        for picture, result in zip(pictures, results, strict=True):
            progress.clear()
            if isinstance(result, str):
                tell(f"rast-ref: {result}")
                rows.append({"scene": str(picture), "error": result})
                continue
            has_found |= bool(result)
            rows.append({"scene": str(picture), **result.as_dict()})
            if not as_json:
                print(f"{printable(str(picture))}\n{result}\n" if len(pictures) > 1 else result)
    if as_json:
        print(json.dumps({"template": str(template), "scenes": rows}, indent=2))
    raise typer.Exit(2 if any("error" in row for row in rows) else 0 if has_found else 1)


def _search(template: "Template", options: dict[str, Any], paths: tuple[Path, Path | None]) -> "Instances | str":
    """Search one scene. Give the reason if it cannot be done, so that the other scenes still are."""
    from rast_ref import finding
    from rast_ref.files.pictures import save

    scene, overlay = paths
    try:
        found = finding.find(template, scene, **options)
    except finding.UnusableScene as error:
        return str(error)
    if overlay:
        save(found.overlay(scene), overlay)
    return found


def _range(option: str, text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(",") if "," in text else (text, text))
    except ValueError as error:
        raise RastError(f"{option} is {text!r}: give one number, or two as LOW,HIGH") from error
    if low > high:
        raise RastError(f"{option} is {text!r}, which is reversed: give the low end first")
    return low, high
