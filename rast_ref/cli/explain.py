"""`rast-ref explain`: write a page that steps through a search."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rast_ref.cli import _aligning as shared
from rast_ref.cli._outputs import make_room, tell
from rast_ref.cli._shared import Settings, stop_on_interrupt
from rast_ref.errors import RastError, printable


def register(app: typer.Typer) -> None:
    app.command()(explain)


def explain(
    reference: Annotated[Path | None, Argument(help="An image or a table of points.")] = None,
    scene: Annotated[Path | None, Argument(help="Another of the same kind to find it in.")] = None,
    output: Annotated[Path, Option("--output", "-o", help="The page to write.")] = Path("rast-ref-explain.html"),
    demo: Annotated[bool, Option("--demo", help="Show a problem small enough to check by hand.")] = False,
    columns: shared.Columns = None,
    tolerance: shared.Tolerance = None,
    family: shared.FamilyName = None,
    scale: shared.Scales = None,
    angle: shared.Angles = None,
    quality: shared.QualityName = None,
    mirror: shared.Mirror = False,
    paired: shared.Paired = False,
    preset: shared.PresetName = None,
    settings: Settings = None,
    max_boxes: Annotated[int, Option(min=1, help="End the search after about this many boxes.")] = 100_000,
) -> None:
    """Write one offline page that steps through the search that `align` makes for two inputs.

    Ctrl-C ends the search, and the page shows it as far as it got.
    """
    from rast_ref import explain as teaching
    from rast_ref.alignment import align

    if output.suffix.lower() not in (".html", ".htm"):
        raise RastError(f"cannot write {output}: a browser opens a page by its extension, so end the name in .html")
    first, last = shared.columns_of_each(columns)
    names = {"family": family, "quality": quality, "preset": preset}
    choices = {**names, "tolerance": tolerance, "mirror": mirror, "paired": paired, "columns": first}
    if demo and (reference or scale or angle or settings or any(choices.values())):
        raise RastError("--demo has its own inputs and settings: give it only -o, or give two files without it")
    if not (demo or (reference and scene)):
        raise RastError("give a reference and a scene, or --demo for a small example")
    make_room([output], [reference, scene])
    if reference and scene:
        options = shared.settings_for(names, scale, angle, settings)
        with stop_on_interrupt() as stop:
            result = align(reference, scene, **choices, scene_columns=last, settings=options, stop=stop)
            for path, reading in zip((reference, scene), result.inputs, strict=True):
                if reading.summary:
                    tell(f"{path}: {reading.summary}")
            tell(result.message)
            tell("repeating its search one box at a time")
            recording = teaching.replay(result, max_boxes, stop)
        images = teaching.backdrops(result, reference, scene) if result.shapes else None
        title = f"Finding {reference.name}{', mirrored,' * result.mirrored} in {scene.name}"
        note = f"The candidates are {result.problem.covers}. rast-ref align says “{result.message}”."
        if result.found:
            note += " It fits its own pose and pairs the points one to one, so that count need not equal the score."
        teaching.write_page(recording, output, title=title, note=note, backdrops=images, matrix=result.matrix)
    else:
        recording = teaching.demo(max_boxes=max_boxes)
        teaching.write_page(recording, output, title="Finding four lettered points by a shift")
    found = recording.match
    outcome = f"{found.boxes:,} boxes, score {found.score:g}, bound {found.upper_bound:g}, {found.status}"
    print(printable(f"Wrote {output}: {outcome}."))
    if found.status == "stopped":
        more = ", or raise --max-boxes" if found.boxes >= max_boxes else ""  # else memory or Ctrl-C ended it
        tell(f"To see it end, search less (--family rst, a narrow --angle or --scale, fewer points){more}.")
