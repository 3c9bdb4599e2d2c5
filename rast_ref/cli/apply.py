"""`rast-ref apply`: move images or tables by a saved transformation."""

from pathlib import Path
from typing import Annotated

import typer

from rast_ref.cli._outputs import destinations, make_room, tell


def register(app: typer.Typer) -> None:
    app.command()(apply)


def apply(
    saved: Annotated[Path, typer.Argument(help="What `rast-ref align --save` wrote.")],
    files: Annotated[list[Path], typer.Argument(help="Images or tables in the reference's frame.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write, or a folder for several.")],
    inverse: Annotated[bool, typer.Option("--inverse", help="Move from the scene's frame to the reference's.")] = False,
    columns: Annotated[str | None, typer.Option(help="A table's x and y, by name or by number from 1: 2,3.")] = None,
    page: Annotated[int | None, typer.Option(min=1, help="Which sheet of a workbook or table of a FITS file.")] = None,
    first_pixel: Annotated[
        int | None, typer.Option(min=0, max=1, help="0 or 1: how a table counts pixels, if its format does not say.")
    ] = None,
) -> None:
    """Move images or tables by a saved transformation. An image moves with all its pages and channels."""
    from rast_ref.files.transformation import Transformation

    transformation = Transformation.read(saved).inverted() if inverse else Transformation.read(saved)
    targets = destinations(output, files)
    make_room(targets, [saved, *files])
    for source, target in zip(files, targets, strict=True):
        table = transformation.move(source, target, columns, page, first_pixel)
        counted = "; pixels count from 1" * bool(table and (table.first_pixel if first_pixel is None else first_pixel))
        tell(f"wrote {target}" + (f": {table.summary()}{counted}" if table else ""))
