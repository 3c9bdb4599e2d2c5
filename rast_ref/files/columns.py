"""Decide which two columns of a table hold x and y."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from rast_ref.errors import RastError

Columns = str | Sequence[str | int]
"""Two names or 1-based numbers, as a pair or as text such as "2,3"."""

UNIT = re.compile(r"\s*(\[[^][]*\]|\([^()]*\)|/\s*\w+$)")
# What may stand beside the x in the name of a position. Anything else may be an error, a size or a speed.
BESIDE = re.compile(
    r"(?:image|win|psf|world|position|pos|centroid|center|centre|cen|coordinates?|coords?|location|loc|point|fit|peak"
    r"|pixels?|pix|px|[nu\u00b5\u03bcmck]?m|c|\d|[\s_.:-]){0,12}"
)
AXES = {"easting": "northing", "east": "north", "column": "row", "col": "row", "lon": "lat", "longitude": "latitude"}
SHOWN = 20


def wanted(columns: Columns | None) -> tuple[str, str] | None:
    """Check what the user asked for."""
    if columns is None:
        return None
    parts = columns.split(",") if isinstance(columns, str) else columns if isinstance(columns, Sequence) else []
    if len(parts) != 2 or not all(str(part).strip() for part in parts):
        raise RastError(f"the columns {columns!r} are not a pair: give two names or numbers, such as x,y or 2,3")
    return str(parts[0]).strip(), str(parts[1]).strip()


def named_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    """List pairs of columns whose names suggest a position. Plain x and y go before such as X_IMAGE."""
    called = defaultdict[str, list[int]](list)
    for column, name in enumerate(map(_bare, names)):
        if len(called[name]) < 2:  # two are enough to show that a name is ambiguous
            called[name].append(column)
    if plain := list(product(called["x"], called["y"])):
        return plain
    pairs: list[tuple[int, int]] = []
    for name, columns in called.items():
        partners = [AXES[name]] if name in AXES else []
        for letter in re.finditer("x", name[:80]):
            before, after = name[: letter.start()], name[letter.end() :]
            if BESIDE.fullmatch(before) and BESIDE.fullmatch(after):
                partners.append(f"{before}y{after}")
        for partner in partners:
            pairs += product(columns, called.get(partner, []))
    return pairs


def is_header(cells: Sequence[str], choice: tuple[str, str] | None) -> bool:
    """Say whether a row names the coordinates."""
    by_name = [name for name in choice or () if not name.isdecimal()]
    return bool(named_pairs(cells) or (by_name and all(_called(cells, name) for name in by_name)))


def choose(
    names: Sequence[str], example: Sequence[str], numeric: Sequence[int], choice: tuple[str, str] | None
) -> tuple[int, int]:
    """Give the 0-based columns of x and y. `names` may be empty; `example` is a row; `numeric` lists columns."""
    width = max(len(names), len(example))
    shown = _listing(names, example)
    if choice:
        x, y = (_find(names, width, name, shown) for name in choice)
        if x == y:
            raise RastError(f"x and y are both column {x + 1}: choose two of {shown}")
        return x, y
    pairs = named_pairs(names)
    if len(pairs) == 1:
        return pairs[0]
    if not pairs and len(numeric) == 2 and not {"x", "y", "id", "index"} & set(map(_bare, names)):
        return numeric[0], numeric[1]
    raise RastError(
        f"it is not clear which columns hold x and y: choose with --columns, as in --columns 2,3, from {shown}"
    )


def _find(names: Sequence[str], width: int, name: str, shown: str) -> int:
    found = [int(name) - 1] if name.isdecimal() else _called(names, name)
    if len(found) > 1:
        raise RastError(f"several columns are called {name!r}: choose by number from {shown}")
    if not found or not 0 <= found[0] < width:
        raise RastError(f"there is no column {name!r}: choose by name, or by number from 1, from {shown}")
    return found[0]


def _called(names: Sequence[str], name: str) -> list[int]:
    return (
        _where(names, name)
        or _where([other.casefold() for other in names], name.casefold())
        or _where([_bare(other) for other in names], name.casefold())
    )


def _where(names: Sequence[str], name: str) -> list[int]:
    return [column for column, other in enumerate(names) if other == name]


def _bare(name: str) -> str:
    return UNIT.sub("", name[:200]).strip(" '").casefold()


def _listing(names: Sequence[str], example: Sequence[str]) -> str:
    entries = []
    for column in range(max(len(names), len(example))):
        name = f" {names[column][:40]!r}" if column < len(names) and names[column] else ""
        value = f" ({repr(example[column][:20])[1:-1]})" if column < len(example) else ""
        entries.append(f"{column + 1}{name}{value}")
    return ", ".join(entries[:SHOWN]) + (f" and {len(entries) - SHOWN} more" if len(entries) > SHOWN else "")
