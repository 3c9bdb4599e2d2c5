"""`rast-ref align-stack`: align every page of a stack to one of them."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rast_ref.cli import _aligning as shared
from rast_ref.cli._outputs import make_room, tell
from rast_ref.cli._shared import Settings
from rast_ref.errors import RastError


def register(app: typer.Typer) -> None:
    app.command()(align_stack)


def align_stack(
    stack: Annotated[Path, Argument(help="A TIFF or FITS file of several pages.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Write the moved stack: .tif or .fits.")] = None,
    poses: Annotated[Path | None, Option(help="Write each page's pose as CSV.")] = None,
    page: Annotated[int, Option(min=1, help="The page that stays in place, from 1.")] = 1,
    channel: Annotated[int | None, Option(min=1, help="The channel to align by, from 1. All are moved.")] = None,
    tolerance: shared.Tolerance = None,
    family: shared.FamilyName = None,
    scale: shared.Scales = None,
    angle: shared.Angles = None,
    settings: Settings = None,
    effort: Annotated[float, Option(help="A factor on the amount of work allowed.")] = 1.0,
) -> None:
    """Align every page of a stack to one page, and write the moved stack and the poses.

    A page that cannot be aligned is left blank, and the exit status is then 1.
    """
    from rast_ref import alignment as aligning
    from rast_ref.files.pictures import image_format

    if output and image_format(output) not in ("TIFF", "FITS"):
        raise RastError(f"cannot write {output}: only .tif and .fits hold a stack")
    make_room([output, poses], [stack])
    options = shared.settings_for({"family": family}, scale, angle, settings)
    result = aligning.align_stack(
        stack, page, channel, family=family, tolerance=tolerance, settings=options, effort=effort
    )
    for number, alignment in result.alignments.items():
        print(f"page {number}: {alignment.message}")
    if poses:
        result.save_poses(poses)
        tell(f"wrote {poses}")
    if output:
        result.save_moved(output)
        tell(f"wrote {output}" + ", in which the pages without a pose are blank" * (not result.found))
    raise typer.Exit(int(not result.found))
