"""Work out how a text table is laid out: its delimiter, its header, and which records are points.

A record is passed over only if it cannot be a point. Whatever might be one is read, or stops the reading.
Records are counted from 0, so `at` is an index into them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

from rast_ref.errors import RastError
from rast_ref.files.cells import SPACES, SPREADSHEET_ERROR, is_missing, is_number, split
from rast_ref.files.columns import Choice, choose, is_header

SAMPLE = 400  # records that decide the layout; every record is then checked against it
HEADER_ROWS = 50  # of these, where a header helps to choose the delimiter
COMMENT = re.compile(rf"\s*(?!{SPREADSHEET_ERROR}(?:[,;|\s]+(?:[-+.\d#]|$)|[,;|\t]))(?:[#%!]+|//)\s*")
MARKED = re.compile(r"\s*[#%!/]+[^ #%!/]")  # no space follows the mark, so it may start a name such as #1 or //host
EMPTY = re.compile(r'[\s,;|"\x1a]*|(?=.*[=-]{3})[\s,;|"+:=-]*')  # also a rule, such as -----
UNFILLED = re.compile(rf"{COMMENT.pattern}|(?:{EMPTY.pattern})\Z")
NUMERAL = re.compile(r"[-+(\u2212]?[.,]?\d")  # how a number starts, even a mistyped one
TWO_NUMBERS = re.compile(r"\s*[-+]?\d+(\.\d*)?[\s,;|]+[-+]?\d+(\.\d*)?([\s,;|]|$)")
BRACKETED = re.compile(r"\s*[\w;+-]*[(\[]+ *[-+.:\d]+[, ]+[-+.\d][^)\]]*[)\]]+,?\s*(#|$)")  # as in circle(1,2,3)
DAOPHOT = re.compile(r"\s*NL\s+NX\s+NY\s")
SEXTRACTOR = re.compile(r"#\s*(\d{1,4})\s+([A-Z]\w*)")
SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum|mean|average|median|sd|std|stdev|min|max", re.IGNORECASE)
NAME = re.compile(r"[^\s,;]+(?:\s*[\[(][^\[(\])]*[\])])?")  # with its unit, as in x [nm]

Rows = dict[int, list[str]]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: list[str]  # empty without a header
    columns: tuple[int, int]  # of x and y, from 0
    example: list[str]  # the first full row
    width: int  # cells in a full row
    numeric: list[int]  # the columns that hold numbers
    rows: list[int]  # the records that are points
    daophot: bool


def find_layout(records: Sequence[str], choice: Choice) -> Layout:
    filled = [at for at, record in enumerate(records) if record[0].isdecimal() or not UNFILLED.match(record)]
    if not any(re.search(r"\d\W+\d", records[at]) for at in filled[-SAMPLE:]):  # every name may start with a mark
        filled = sorted({*filled, *(at for at, record in enumerate(records) if MARKED.match(record))})
    if daophot := bool(filled and DAOPHOT.match(records[filled[0]])):
        filled = filled[2:]  # the frame's names and values, which look like a header and a star
    elif filled and records[filled[0]].strip() == str(len(filled) - 1):
        filled = filled[1:]  # the number of points that follow
    for at in filter(lambda at: BRACKETED.match(records[at]), filled[:SAMPLE]):
        raise fault(records, at, "has numbers in brackets, as DS9 regions do", "save x and y as plain columns")
    delimiter = _delimiter([records[at] for at in filled[:SAMPLE]], choice)
    sample = {at: split(records[at], delimiter) for at in filled[:SAMPLE]}
    header, body = _header_and_body(sample, choice)
    first, width = min(body), len(body[min(body)])
    names = ["id", "x", "y"] if daophot else _names(records, header, first, delimiter, width, choice)
    numeric = [column for column in range(width) if any(is_number(cells[column]) for cells in body.values())]
    columns, _ = choose(names, body[first], numeric, choice)

    for at in (at for at in sample if at < header):
        if [*map(is_number, sample[at])] in ([*map(is_number, body[first])], [True] * max(2, len(sample[at]))):
            raise fault(records, at, "looks like a point, but is above the header", "move it, or start it with '# '")
    titles = {at for at in sample if header < at < first and _is_title(sample[at], header >= 0, columns, width)}
    rows = [at for at in filled if at > header and (at not in titles or TWO_NUMBERS.match(records[at]))]
    while _is_footer(split(records[rows[-1]], delimiter), width) and not TWO_NUMBERS.match(records[rows[-1]]):
        rows.pop()
    if delimiter == SPACES and 0 not in columns:
        rows = _stars(records, rows, daophot)
    layout = Layout(delimiter, names, columns, body[first], width, numeric, rows, daophot)
    _add_marked_rows(records, layout, header)
    _refuse_lookalikes(records, layout)
    return layout


def fault(records: Sequence[str], at: int, cause: str, remedy: str) -> RastError:
    """Name the line on which a record starts, and show it."""
    line = 1 + sum(max(1, record.count("\n")) for record in islice(records, at))
    return RastError(f"line {line} ({records[at].strip()[:60]!r}) {cause}: {remedy}")


def fits(cells: Sequence[str], layout: Layout) -> bool:
    """Say whether a row of unusual length differs only in the notes at its end, so that x and y are in their places."""
    end = 1 + max(*layout.columns, *layout.numeric)
    if len(cells) < end or not all(is_number(cells[column]) or is_missing(cells[column]) for column in layout.numeric):
        return False
    if layout.delimiter == SPACES:
        return not any(map(is_number, cells[end : end + 1]))
    return not any(cells[max(layout.width, len(layout.names)) :])


def _delimiter(lines: Sequence[str], choice: Choice) -> str:
    """Take the delimiter that uncovers a header of x and y, or else the one that leaves most digits in numbers."""
    merit, regular = {}, {}
    for delimiter in ("\t", ";", "|", ",", SPACES):
        rows = [split(line, delimiter) for line in lines if delimiter == SPACES or delimiter in line]
        body = [(cells, found) for cells in rows if len(found := [*filter(is_number, cells)]) >= 2]
        digits = sum(map(str.isdigit, "".join(cell for _, found in body for cell in found)))
        merit[delimiter] = (bool(body) and any(is_header(cells, choice) for cells in rows[:HEADER_ROWS]), digits)
        regular[delimiter] = max(Counter(len(cells) for cells, _ in body).values(), default=0)
    # Tabs are white space too. They are the delimiter unless they only pad the columns.
    if regular["\t"] >= regular[SPACES] and merit["\t"][0] >= merit[SPACES][0]:
        del merit[SPACES]
    elif merit[SPACES] >= merit["\t"]:
        del merit["\t"]
    return max(merit, key=lambda delimiter: merit[delimiter])


def _header_and_body(sample: Rows, choice: Choice) -> tuple[int, Rows]:
    """Find the record that names x and y, or -1, and the full rows of numbers below it."""
    numbered = [at for at, cells in sample.items() if _count(cells) >= 2]
    headers = [at for at in sorted({*sample} - {*numbered[1:]}) if is_header(sample[at], choice)]
    headers += [at for at in numbered[:1] if _is_pandas_header(sample[at])]
    below = [at for at in numbered if at > min(headers, default=-1) and at not in headers]
    if not below:
        raise RastError("no row holds two numbers: give one point a row, with its x and y as plain numbers")
    width = Counter(len(sample[at]) for at in below).most_common(1)[0][0]
    # A title may speak of x and y too.
    header = min((at for at in headers if at < below[0]), key=lambda at: len(sample[at]) != width, default=-1)
    return header, {at: sample[at] for at in below if len(sample[at]) == width}


def _names(records: Sequence[str], header: int, first: int, delimiter: str, width: int, choice: Choice) -> list[str]:
    """Find the names of the columns: in the header, in SExtractor's list, or in a line or comment above the points."""
    row = split(records[first], delimiter)
    if header >= 0:
        names = split(records[header], delimiter)
        if delimiter != SPACES and not any(row[len(names) :]):
            return ["", "x", "y"] if _is_pandas_header(names) and len(names) == 3 else names
        if records[first].startswith('"') and len(names) == width - 1:  # R leaves out the name of its row names
            return ["", *names]
        if fitting := _readings(records[header], delimiter, width):
            return fitting[0]
        if len(names) < width and not is_number(row[len(names)]) and is_number(row[0]):  # notes follow
            return names
        cause = f"names {len(names)} columns, but the rows have {width}"
        raise fault(records, header, cause, "give each column one name, and use no delimiter inside a cell")
    listed = {int(found[1]): found[2] for record in records[:first] if (found := SEXTRACTOR.match(record))}
    if len(listed) >= 2 and max(listed) <= width:
        return [listed.get(column + 1, "") for column in range(width)]
    nearest = [record for record in records[:first] if not EMPTY.fullmatch(record)][:-4:-1]
    known = [names for record in nearest for names in _readings(record, delimiter, width) if is_header(names, choice)]
    # Other words count if they are laid out as the rows are. Text at either end of a row may go without a name.
    lines = [split(COMMENT.sub("", it, 1) if COMMENT.match(it) else it, delimiter) for it in nearest]
    lines += [names for record in nearest if delimiter == SPACES for names in _readings(record, delimiter, width)]
    lengths = (width, width + (delimiter != SPACES), width - (_count([row[0], row[-1]]) < 2))
    words = [names for names in lines if len(names) in lengths and len(set(names) - {""}) > 1 and not _count(names)]
    return next(iter(known + [[""] * (len(it) < width and not is_number(row[0])) + it for it in words]), [])


def _readings(record: str, delimiter: str, width: int) -> list[list[str]]:
    """List the ways to read a line as `width` names. They may hold spaces, and a comment may have its own delimiter."""
    comment = COMMENT.match(record)
    line = record[comment.end() if comment else 0 :]
    readings = [split(line, delimiter)]
    if delimiter == SPACES or comment:
        readings = [*readings, NAME.findall(line), re.split(r"\s{2,}|\t", line.strip())]
    # A unit on its own is the second half of a name, and would shift the others.
    return [names for names in readings if len(names) == width and not any(name[:1] in ("[", "(") for name in names)]


def _is_title(cells: Sequence[str], below_header: bool, columns: tuple[int, int], width: int) -> bool:
    """Tell words or dashes above the first full row from a damaged or overlong row."""
    x, y = (cells[column] if column < len(cells) else "" for column in columns)
    if len(cells) == width and (below_header or any(cells[1:])):  # names or units
        dashes = below_header and x != "" and not (cells[0] + x + y).strip("-") and not _count(cells)
        return dashes or not (NUMERAL.match(x) or NUMERAL.match(y) or (is_missing(x) and is_missing(y)))
    words = [cell for cell in cells if cell] or [""]
    if below_header or is_number(words[0]) or is_missing(words[0]):
        return not _count(cells) and not any(map(is_missing, words))
    return 2 * _count(words) < len(words) and not any(is_number(a) and is_number(b) for a, b in pairwise(cells))


def _is_footer(cells: Sequence[str], width: int) -> bool:
    return len(cells) != width and not _count(cells) and not any(map(is_missing, cells))


def _is_pandas_header(cells: Sequence[str]) -> bool:
    return cells[0] in ("", "index", "Unnamed: 0") and cells[1:] == [*map(str, range(len(cells) - 1))]


def _stars(records: Sequence[str], rows: list[int], daophot: bool) -> list[int]:
    """Drop the second line that DAOPHOT's aperture photometry gives each star. It starts with the sky, not an id."""
    starts = [split(records[at], SPACES) for at in rows[:SAMPLE]]
    alternate = all(len(cells) >= 4 and cells[0].isdecimal() == (i % 2 == 0) for i, cells in enumerate(starts))
    if len(rows) < (2 if daophot else 8) or not alternate:
        return rows
    if not daophot:
        raise fault(records, rows[1], "seems to continue the line above", "give each point one line")
    for i, at in enumerate(rows):
        if records[at].split()[0].isdecimal() != (i % 2 == 0):
            raise fault(records, at, "breaks the pattern of two lines a star", "restore the missing line")
    return rows[::2]


def _add_marked_rows(records: Sequence[str], layout: Layout, header: int) -> None:
    """Take as points the rows that start like a comment only because their names do."""

    def is_point(at: int) -> bool:
        cells = split(records[at], layout.delimiter) if MARKED.match(records[at]) else []
        return len(cells) == layout.width and any(is_number(cells[column]) for column in layout.columns)

    if 0 in layout.columns:
        return
    first, known = layout.rows[0], set(layout.rows)
    above = [*takewhile(is_point, range(first - 1, -1, -1))] if header < 0 else range(header + 1, first)
    marked = [at for at in (*above, *range(first, len(records))) if at not in known and is_point(at)]
    # Catalogues with spaces have stars commented out, and a line above a table without a header may be about it.
    if marked and ((layout.delimiter == SPACES and 0 in layout.numeric) or (header < 0 and marked[0] < first)):
        remedy = "put a space after the mark for a comment, or the name in quotes for a point"
        raise fault(records, marked[0], "may be a comment or a point", remedy)
    layout.rows[:] = sorted(layout.rows + marked)


def _refuse_lookalikes(records: Sequence[str], layout: Layout) -> None:
    """Stop at rows that would read without an error, but may not be points."""
    top = split(records[layout.rows[0]], layout.delimiter)
    if not layout.names and top == [*map(str, range(layout.width))]:  # as pandas names the columns of an array
        raise fault(records, layout.rows[0], "may be a header or a point", "write x,y for a header, or 0.0 for the 0")
    for at in layout.rows[-8:]:
        if any(map(SUMMARY.fullmatch, split(records[at], layout.delimiter))) and not any(map(SUMMARY.fullmatch, top)):
            raise fault(records, at, "seems to be a summary, not a point", "remove it, or start it with '# '")


def _count(cells: Sequence[str]) -> int:
    return sum(map(is_number, cells))
