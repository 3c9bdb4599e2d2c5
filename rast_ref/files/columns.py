"""Decide which two columns of a table hold x and y."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from rast_ref.errors import RastError

Columns = str | Sequence[str | int]
"""Two names or 1-based numbers, as a pair or as text such as "2,3"."""
Choice = tuple[str, str] | None

UNIT = re.compile(r"\s*(\[[^][]*\]|\([^()]*\)|/\s*\w+$)")
# What may stand beside the axis in the name of a position. Anything else may be an error, a size or a speed.
BESIDE = (
    r"(?:image|win|psf|model|world|position|pos|centroid|center|centre|cen|mid|coordinates?|coords?|location|loc|point"
    r"|fit|peak|decimal|deg|dd|gps|utm|icrs|j2000|pixels?|pix|px|[nu\u03bcmck]?m|c|\d|[\s_.:-]){0,12}"
)
# The words for x and for y, as (rank, x, y). Pairs of a lower rank win.
AXES = (
    (1, "x", "y"),
    (1, "column|col", "row"),
    (2, "longitude|long?|lng", "latitude|lat"),
    (2, "easting|east|e", "northing|north|n"),
    (2, "ra|alpha(?=_)", "dec?|delta(?=_)"),
)
POSITION = re.compile(f"(?!m[xy]$)({BESIDE})(?:{'|'.join(f'({x})|({y})' for _, x, y in AXES)})({BESIDE})")
ARRAY_AXIS = re.compile(r"((?:weighted_)?centroid(?:_weighted)?|axis|dim)[-_. ](\d)")  # scikit-image's and napari's
DEPTH = re.compile(f"{BESIDE}(?:z|elevation|elev|altitude|alt){BESIDE}")
EMBEDDED = re.compile(r"(^[-+]?\d+[.,]|[(\[] *[-+]?[\d.]*)\d+[^\d)\]]*$")  # a number within text: 1.5thou, f(1.5
SHOWN = 20


def wanted(columns: Columns | None) -> Choice:
    """Check what the user asked for."""
    if columns is None:
        return None
    parts = columns.split(",") if isinstance(columns, str) else columns if isinstance(columns, Sequence) else []
    if len(parts) != 2 or not all(str(part).strip() for part in parts):
        raise RastError(f"the columns {columns!r} are not a pair: give two names or numbers, such as x,y or 2,3")
    return str(parts[0]).strip(), str(parts[1]).strip()


def named_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    """List the pairs of columns whose names say most plainly that they are x and y."""
    bare = [_bare(name) for name in names]
    found: dict[tuple[int, object], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for column, name in enumerate(bare):
        if position := POSITION.fullmatch(name):
            before, *words, after = position.groups()
            kind, axis = divmod([word is not None for word in words].index(True), 2)
            # X2_IMAGE is a variance, but x2 is a position if it stands alone or beside x1.
            if not (kind == 0 and after[:1] == "2" and len(bare) > 2 and name.replace("2", "1", 1) not in bare):
                found[0 if name in ("x", "y") else AXES[kind][0], (kind, before, after)][axis].append(column)
    for stem, columns in _array_axes(bare).items():  # the last index of an array is x
        found[1, stem] = columns[-1:], columns[-2:-1]
    ranked = [(key[0], pair) for key, (xs, ys) in found.items() for pair in product(xs[:2], ys[:2])]
    best = min((rank for rank, _ in ranked), default=0)
    pairs = [pair for rank, pair in ranked if rank == best]
    # `n` or `row` may well be a count, if the position goes by some name such as StageX.
    weak = len(pairs) == 1 and bare[pairs[0][1]] in ("n", "row")
    return [] if weak and any("x" in name and name.replace("x", "y") in bare for name in bare) else pairs


def depth_columns(names: Sequence[str]) -> list[int]:
    """List the columns that hold a third coordinate."""
    bare = [_bare(name) for name in names]
    leading = [column for columns in _array_axes(bare).values() for column in columns[:-2]]
    return leading + [column for column, name in enumerate(bare) if DEPTH.fullmatch(name)]


def is_header(cells: Sequence[str], choice: Choice) -> bool:
    """Say whether a row names the coordinates."""
    by_name = [name for name in choice or () if not name.isdecimal()]
    words = [cell for cell in cells if not cell[:1].isdecimal()]
    return bool((len(words) > 1 and named_pairs(words)) or (by_name and all(_called(cells, name) for name in by_name)))


def choose(
    names: Sequence[str], example: Sequence[str], numeric: Sequence[int], choice: Choice
) -> tuple[tuple[int, int], str]:
    """Give the 0-based columns of x and y. `names` may be empty; `example` is a row; `numeric` lists columns.

    Two columns of numbers with unknown names are given in their order, with the question that the user must be asked.
    """
    if choice:
        x, y = (find(names, example, name) for name in choice)
        if x == y:
            raise RastError(f"x and y are both column {x + 1}: choose two of {_listing(names, example)}")
        return (x, y), ""
    if len(pairs := named_pairs(names)) == 1:
        return pairs[0], ""
    remedy = f"choose two with --columns 1,2 (in Python, columns= or scene_columns=) from {_listing(names, example)}"
    question = f"it is not clear which columns hold x and y: {remedy}"
    hidden = any(EMBEDDED.search(cell[:200]) for column, cell in enumerate(example) if column not in numeric[:2])
    misnamed = {"x", "y", "id", "index"} & {_bare(names[column]) for column in numeric if column < len(names)}
    if pairs or len(numeric) != 2 or hidden or misnamed:
        raise RastError(question)
    return (numeric[0], numeric[1]), question if names else ""


def find(names: Sequence[str], example: Sequence[str], name: str) -> int:
    """Give the 0-based column that the user means by a name, or by a number from 1."""
    found = [int(name[:9]) - 1] if name.isdecimal() else _called(names, name)
    if len(found) != 1 or not 0 <= found[0] < max(len(names), len(example)):
        cause = "several columns are called" if len(found) > 1 else "there is no column"
        raise RastError(f"{cause} {name!r}: choose by name, or by number from 1, from {_listing(names, example)}")
    return found[0]


def _array_axes(names: Sequence[str]) -> dict[str, list[int]]:
    """Group columns such as axis-0, axis-1. Those that count from 1 are MATLAB's, whose order is another."""
    found = sorted((axis[1], axis[2], c) for c, name in enumerate(names) if (axis := ARRAY_AXIS.fullmatch(name)))
    return {stem: [c for other, _, c in found if other == stem] for stem, index, _ in found if index == "0"}


def _called(names: Sequence[str], name: str) -> list[int]:
    spellings = ((names, name), (map(str.casefold, names), name.casefold()), (map(_bare, names), name.casefold()))
    return next(filter(None, ([c for c, each in enumerate(among) if each == word] for among, word in spellings)), [])


def _bare(name: str) -> str:
    return UNIT.sub("", name[:200]).strip(" '").casefold()


def _listing(names: Sequence[str], example: Sequence[str]) -> str:
    width, entries = max(len(names), len(example)), []
    for column in range(min(width, SHOWN)):
        name = f" {names[column][:40]!r}" if column < len(names) and names[column] else ""
        value = f" ({repr(example[column][:20])[1:-1]})" if column < len(example) else ""
        entries.append(f"{column + 1}{name}{value}")
    return ", ".join(entries) + (f" and {width - SHOWN} more" if width > SHOWN else "")
