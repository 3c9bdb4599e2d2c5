"""`rast-ref align`: find the transformation between two images or two point tables."""

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from rast_ref.cli import _aligning as shared
from rast_ref.cli._aligning import Name
from rast_ref.cli._outputs import destinations, make_room, tell
from rast_ref.cli._shared import AsJson, Settings, stop_on_interrupt
from rast_ref.errors import RastError, printable

if TYPE_CHECKING:
    from rast_ref.alignment import Alignment
    from rast_ref.alignment.api import Aligner
    from rast_ref.alignment.options import Options

File = Path | None


def register(app: typer.Typer) -> None:
    app.command()(align)


def align(
    reference: Annotated[Path, Argument(help="An image or a table of points.")],
    scenes: Annotated[list[Path], Argument(help="One or more of the same kind to find it in.")],
    columns: shared.Columns = None,
    angle_column: shared.AngleColumn = None,
    angle_unit: shared.AngleUnit = None,
    error_column: shared.ErrorColumn = None,
    page: shared.Page = None,
    channel: shared.Channel = None,
    tolerance: shared.Tolerance = None,
    angle_tolerance: Annotated[
        float | None, Option(help="How far apart a pair's directions may be, in degrees.")
    ] = None,
    undirected: Annotated[bool, Option("--undirected", help="Opposite directions are the same.")] = False,
    family: shared.FamilyName = None,
    scale: shared.Scales = None,
    angle: shared.Angles = None,
    mirror: shared.Mirror = False,
    paired: shared.Paired = False,
    instances: Annotated[int, Option(min=1, help="Find up to this many instances in each scene.")] = 1,
    reference_mask: Annotated[File, Option(help="An image that is light where the reference counts.")] = None,
    scene_mask: Annotated[File, Option(help="An image that is light where the scenes count.")] = None,
    preset: shared.PresetName = None,
    feature: Annotated[
        Name, Option(help="blobs, centroids, edges, patches, or a plugin's. By default, whichever suits.")
    ] = None,
    quantizer: Annotated[Name, Option(help="Match features by their labels: lbg, or a plugin's.")] = None,
    quality: shared.QualityName = None,
    settings: Settings = None,
    effort: Annotated[float, Option(help="A factor on the amount of work allowed.")] = 1.0,
    time_limit: Annotated[float | None, Option(help="Seconds for each scene.")] = None,
    save: Annotated[File, Option(help="Write the result as JSON, for `rast-ref apply`.")] = None,
    moved_reference: Annotated[File, Option(help="Write the reference, moved into the scene's frame.")] = None,
    moved_scene: Annotated[File, Option(help="Write the scene, moved into the reference's frame.")] = None,
    overlay: Annotated[File, Option(help="Write a picture of both images and their overlay.")] = None,
    jobs: Annotated[int, Option(help="Processes to share the scenes, or -1 for one on each core.")] = 1,
    verbose: Annotated[bool, Option("--verbose", help="Also report the evidence, the ranges and the search.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the transformation from a reference to each scene, or say that there is none.

    With several scenes, each option that writes takes a folder, and --json prints one line for each.
    Ctrl-C ends the search with the best match so far.
    """
    with stop_on_interrupt() as stop:
        from rast_ref.alignment.api import Aligner
        from rast_ref.alignment.options import Options
        from rast_ref.files.images import is_image
        from rast_ref.files.pictures import image_format
        from rast_ref.jobs import ProgressLine, Workers

        if overlay and not is_image(reference):
            raise RastError(f"--overlay draws images, but {reference} is not one: use --moved-reference")
        chosen: dict[str, Any] = {"columns": columns, "angle_column": angle_column, "page": page, "channel": channel}
        for name, values in list(chosen.items()):
            chosen[name], chosen[f"scene_{name}"] = shared.of_each(f"--{name.replace('_', '-')}", values)
        names: dict[str, Any] = {
            "family": family,
            "quality": quality,
            "feature": feature,
            "quantizer": quantizer,
            "preset": preset,
        }
        options = Options(
            settings=shared.settings_for(names, scale, angle, settings),
            tolerance=tolerance,
            angle_tolerance=None if angle_tolerance is None else math.radians(angle_tolerance),
            undirected=undirected,
            mirror=mirror,
            paired=paired,
            **(chosen | names),
            angle_unit=angle_unit,  # type: ignore[arg-type]
            error_column=error_column,
            reference_mask=reference_mask,
            scene_mask=scene_mask,
            effort=effort,
            time_limit=time_limit,
            stop=stop if jobs == 1 else None,
        )
        wanted = {"save": save, "moved_reference": moved_reference, "moved_scene": moved_scene, "overlay": overlay}
        suffixes = {"save": ".json", "moved_reference": reference.suffix, "overlay": ".png"}
        outputs = {kind: destinations(path, scenes, suffixes.get(kind)) for kind, path in wanted.items() if path}
        every = [_numbered(path, k) for paths in outputs.values() for path in paths for k in range(min(instances, 999))]
        for path in outputs.get("overlay", []):
            image_format(path)  # refuse a wrong extension before the work
        make_room(every, [reference, *scenes, reference_mask, scene_mask])
        work, status = partial(_answers, Aligner(reference, options), instances, verbose, as_json or bool(save)), 0
        with ProgressLine() as progress:
            stage = "Aligning" if len(scenes) > 1 else ""
            for number, answers in enumerate(Workers(jobs, progress=progress).map(work, scenes, stage)):
                progress.clear()
                scene = scenes[number]
                try:
                    if isinstance(answers, RastError):
                        raise answers
                    status = max(status, int(not answers[0][0].found))
                    for k, (result, text, record) in enumerate(answers):
                        heading = printable(f"{scene}: ") * (len(scenes) > 1) + f"instance {k + 1}: " * (instances > 1)
                        print(record if as_json else heading + text, flush=True)
                        for kind, paths in outputs.items():
                            _write(kind, _numbered(paths[number], k), result, record, reference, scene, options)
                except RastError as error:  # the other scenes are still worth aligning
                    tell(f"rast-ref: {error}")
                    status = 2
                if number + 1 < len(scenes) and stop():
                    tell(f"rast-ref: stopped before {scenes[number + 1]}")
                    raise typer.Exit(max(status, 1))
    raise typer.Exit(status)


def _answers(
    aligner: "Aligner", instances: int, verbose: bool, with_json: bool, scene: Path
) -> list[tuple["Alignment", str, str]] | RastError:
    """Align one scene, perhaps in a worker. Give each result with its report and, if wanted, its JSON."""
    from rast_ref.alignment.report import report
    from rast_ref.alignment.saved import as_json

    names = {"reference": aligner.reference.name, "scene": str(scene)}
    try:
        results = aligner.instances(scene, instances)
        return [(each, report(each, verbose), as_json(each, **names) if with_json else "") for each in results]
    except RastError as error:
        return error


def _numbered(path: Path, instance: int) -> Path:
    return path.with_stem(f"{path.stem}-{instance + 1}") if instance else path


def _write(
    kind: str, path: Path, result: "Alignment", record: str, reference: Path, scene: Path, options: "Options"
) -> None:
    """Write one of the outputs."""
    from rast_ref.files import pictures
    from rast_ref.files.atomic import writing
    from rast_ref.files.images import read_pixels
    from rast_ref.files.transformation import Transformation

    matrix = result.searched_matrix if kind == "overlay" and result.matrix is None else result.matrix
    if matrix is None:
        tell(f"did not write {path}")
        return
    transformation = Transformation(matrix, result.shapes)
    if kind == "save":
        with writing(path) as file:
            file.write(f"{record}\n".encode())
    elif kind == "moved_reference":
        transformation.move(reference, path, result.inputs[0].columns, options.page)
    elif kind == "moved_scene":
        transformation.inverted().move(scene, path, result.inputs[1].columns, options.scene_page)
    else:
        piece = read_pixels(reference, options.page, options.channel)
        ground = read_pixels(scene, options.scene_page, options.scene_channel)
        pairs = result.match.pairs if result.matrix is None else result.pairs
        pictures.save(pictures.triple(piece, ground, matrix, result.scene_xy[pairs[:, 1]]), path)
    tell(f"wrote {path}" + ", which shows the search's best pose although that is no match" * (result.matrix is None))
