"""`rast-ref detect`: say whether each image shows a model's object, and where."""

import itertools
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rast_ref.cli import _detection as shared
from rast_ref.cli._outputs import make_room
from rast_ref.cli._shared import AsJson, load_registry
from rast_ref.errors import RastError, printable

if TYPE_CHECKING:
    from rast_ref.detection import Detection


def register(app: typer.Typer) -> None:
    app.command()(detect)


def detect(
    model_path: shared.ModelPath,
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...", help="Image files, or folders of them.")],
    top: Annotated[int, typer.Option(metavar="N", help="How many of the best references to list.")] = 3,
    threshold: Annotated[float | None, typer.Option(help="Replace the model's. A lower one finds more.")] = None,
    figures: Annotated[Path | None, typer.Option(metavar="DIR", help="Draw each best match in this folder.")] = None,
    references: shared.References = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    state: shared.State = None,
    as_json: AsJson = False,
) -> None:
    """Say whether each image shows the object, where, and which references fit best.

    Exits with 0 if any image shows it, 1 if none does, and 2 if an image could not be read.
    """
    from rast_ref import detection
    from rast_ref.files.images import is_image
    from rast_ref.files.pictures import save

    if model_path.is_dir() or (model_path.is_file() and is_image(model_path)):
        raise RastError(f"{model_path} is not a model: give the model first, and then the images")
    model = detection.load_model(model_path, load_registry()).with_references(references)
    figure_of = _figure_paths(images, figures) if figures else {}
    make_room(figure_of.values(), [model_path, *images])
    rows: list[dict[str, Any]] = []
    unreadable = []
    with shared.running(jobs, scheduler, state) as run:
        for result in detection.detect(model, images, top=top, threshold=threshold, run=run):
            if isinstance(result, detection.Unreadable):
                unreadable.append(result)
                continue
            rows.append(_row(result))
            if path := figure_of.get(result.name):
                save(detection.figure(result), path)
                rows[-1]["figure"] = str(path)
    threshold = model.threshold if threshold is None else threshold
    if as_json:
        lost = [vars(each) for each in unreadable]
        shared.print_json({"threshold": threshold, "images": rows, "unreadable": lost})
    elif rows:
        _print_table(rows)
        found = sum(row["found"] for row in rows)
        print(f"Found in {found} of {len(rows)} (threshold {threshold:.4g}); {len(unreadable)} left out.")
    shared.report_unreadable(unreadable)
    raise typer.Exit(2 if unreadable else 0 if any(row["found"] for row in rows) else 1)


def _row(result: "Detection") -> dict[str, Any]:
    return {
        "image": result.name,
        "found": result.found,
        "score": result.score,
        "references": [{"name": reference.name, "score": score} for reference, score in result.references],
        "instances": [
            {
                "score": instance.score,
                "box": list(instance.box),
                "reference": instance.reference.name,
                "matrix": instance.matrix.tolist(),
                "matched_points": len(instance.points),
            }
            for instance in result.instances
        ],
        "unproved": result.unproved,
    }


def _print_table(rows: list[dict[str, Any]]) -> None:
    """Give each image a line, and each further object in it another."""
    table = [["image", "decision", "score", "left,top,right,bottom", "best references"]]
    for row in rows:
        boxes = [",".join(f"{edge:.0f}" for edge in instance["box"]) for instance in row["instances"]] or ["-"]
        best = ", ".join(f"{printable(each['name'])} ({each['score']:.4g})" for each in row["references"])
        name = printable(row["image"])
        table.append([name, "object" if row["found"] else "background", f"{row['score']:.4g}", boxes[0], best])
        for instance, box in zip(row["instances"][1:], boxes[1:], strict=True):
            table.append([name, "object", f"{instance['score']:.4g}", box, printable(instance["reference"])])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        print("  ".join(map(str.ljust, cells, widths)).rstrip())


def _figure_paths(images: list[str], folder: Path) -> dict[str, Path]:
    """Give each image NAME.match.png. Images of one name, from different folders, get a number."""
    from rast_ref.files.folders import list_images

    paths, taken = dict[str, Path](), set[str]()
    for given in images:
        for image in map(str, list_images(given)) if given and Path(given).is_dir() else [given]:
            stem = unicodedata.normalize("NFC", Path(image).stem)
            names = (f"{stem}{f'-{number}' if number > 1 else ''}.match.png" for number in itertools.count(1))
            if image not in paths:
                paths[image] = folder / next(name for name in names if name.casefold() not in taken)
                taken.add(paths[image].name.casefold())
    return paths
