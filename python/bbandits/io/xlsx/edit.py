"""Changing some cells of a sheet, and adding columns to it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

import numpy as np
from numpy.typing import NDArray

from bbandits.arrays import Ints
from bbandits.io.values import joined
from bbandits.io.xlsx.cells import addressed, number_contents, text_contents
from bbandits.io.xlsx.package import (
    MOST_COLUMNS,
    TAG,
    attribute,
    cannot_update,
    corners,
    letters,
    place_of,
    with_attribute,
)
from bbandits.io.xlsx.sheet_xml import SheetXml
from bbandits.progress import checkpoint

_STYLE = re.compile(r"""[^>]*?(\ss=["']\d+["'])""")
_SPANS = re.compile(r"""\sspans=["'][^"']*["']""")  # optional, and stale once cells are added


class Edit(NamedTuple):
    """New values for some cells of one column."""

    rows: Ints  # their numbers
    values: NDArray[Any]


def free_places(sheet: SheetXml, used: Sequence[int], header: int, wanted: int) -> list[int]:
    """For new columns: the first after the table's start that hold nothing and are not merged."""
    taken = set(used)
    for first, _, last, bottom in sheet.merged:
        if bottom >= header:
            taken.update(range(first, last + 1))
    places = list(islice((p for p in count(min(used)) if p not in taken), wanted))
    if places and places[-1] >= MOST_COLUMNS:
        raise cannot_update(f"its sheet has no room for {wanted} more columns")
    return places


def rewrite(
    sheet: SheetXml, edits: Mapping[int, Edit], added: Mapping[int, str], header: int, path: Path
) -> None:
    """Copy the workbook with the edits, which go by the column's place, as do the `added` names."""
    _refuse_merged(sheet, edits)
    package, start, end = sheet.package, sheet.start, sheet.end
    rows = _edited_rows(sheet, edits, added, header)
    parts = {}
    if added:
        start = _widened(_with_plain_columns(start, sorted(added)), "dimension", max(added))
        end = _widened(end, "autoFilter", max(added))  # a filter sorts only its own range
        for part in package.related(sheet.part, "table").values():
            parts[part] = _extended_table(package.text(part), added, header)
    parts[sheet.part] = "".join([start, *rows, end])
    book = package.text(package.workbook)
    if "fullCalcOnLoad" not in book:  # formulas may depend on the edited cells
        book = re.sub(rf"{TAG}calcPr\b", r'\g<0> fullCalcOnLoad="1"', book)
    if added:
        book = _with_wider_filter(book, sheet.position, max(added))
    parts[package.workbook] = book
    with path.open("wb") as file:
        package.write(file, parts)


def _refuse_merged(sheet: SheetXml, edits: Mapping[int, Edit]) -> None:
    for first, top, last, bottom in sheet.merged:
        for place, (rows, _) in edits.items():
            if first <= place <= last and np.ptp(rows.searchsorted([top, bottom + 1])):
                raise cannot_update(
                    f"cell {letters(place)}{top} is merged with others, and each row needs its own"
                )


def _cells(edit: Edit, place: int, prefix: str) -> Any:
    if edit.values.dtype.kind in "OU":
        contents = text_contents(edit.values, prefix)
    else:
        contents = number_contents(edit.values.astype(float), prefix)
    return addressed(contents, place, edit.rows, prefix)


def _edited_rows(
    sheet: SheetXml, edits: Mapping[int, Edit], added: Mapping[int, str], header: int
) -> Iterator[str]:
    prefix = sheet.prefix
    changed: dict[int, dict[int, str]] = {}
    for place, edit in edits.items():
        if place not in added:
            cells = _cells(edit, place, prefix).to_pylist()
            for number, cell in zip(edit.rows.tolist(), cells, strict=True):
                changed.setdefault(number, {})[place] = cell
    # The new columns have a cell in the same rows, so each row's are joined at once.
    tails: dict[int, str] = {}
    if added:
        columns = [_cells(edits[place], place, prefix) for place in added]
        tails = dict(
            zip(edits[min(added)].rows.tolist(), joined(*columns).to_pylist(), strict=True)
        )
        names = (Edit(np.array([header]), np.array([name], object)) for name in added.values())
        tails[header] = "".join(
            _cells(*x, prefix)[0].as_py() for x in zip(names, added, strict=True)
        )

    opening = re.compile(rf"""<{prefix}row\b(?:[^>]*?\sr=["'](\d+))?[^>]*>""")
    cell = re.compile(
        rf"""(<{prefix}c\b(?:[^>]*?\sr=["']([A-Z]+))?[^>]*?(?:/>|>.*?</{prefix}c>))""", re.DOTALL
    )
    closing, first_new, number = f"</{prefix}row>", min(added, default=MOST_COLUMNS), 0
    for row in sheet.each_row():
        tag = opening.match(row)
        assert tag
        number = int(tag[1] or number + 1)
        if not number % 4096:
            checkpoint()
        if number < header or not (added or number in changed) or tag[0].endswith("/>"):
            yield row
            continue
        body, tail = row[tag.end() : row.rindex(closing)], tails.get(number, "")
        last = cell.match(body, max(body.rfind(f"<{prefix}c "), 0))
        ends_in_time = (
            last and last[2] and place_of(last[2]) < first_new and last.end() == len(body)
        )
        if number in changed or not ends_in_time:
            cells = {k: x for k, x in _by_place(cell.findall(body), number) if k not in added}
            # An empty cell of a new column goes with its style, which may be that of a date.
            cells.update(_by_place(cell.findall(tail), number))
            for place, new in changed.get(number, {}).items():
                cells[place] = _in_place_of(cells.get(place, ""), new, sheet)
            body, tail = "".join([cells[place] for place in sorted(cells)]), ""
        yield f"{_SPANS.sub('', tag[0])}{body}{tail}{closing}"


def _by_place(cells: list[tuple[str, str]], number: int) -> Iterator[tuple[int, str]]:
    place = -1
    for xml, column in cells:
        if column:
            place = place_of(column)
            yield place, xml
        else:  # a cell without an address follows the one before it
            place += 1
            yield place, re.sub(r"c\b", f'c r="{letters(place)}{number}"', xml, count=1)


def _in_place_of(old: str, new: str, sheet: SheetXml) -> str:
    if sheet.formula.search(old):
        address = attribute(new, "r")
        raise cannot_update(f"cell {address} holds a formula, which a value would replace")
    style = _STYLE.match(old)
    end = new.index('"', new.index('"') + 1) + 1  # of the address
    return new[:end] + style[1] + new[end:] if style else new


def _widened(xml: str, element: str, place: int) -> str:
    def widen(match: re.Match[str]) -> str:
        first, top, last, bottom = corners(attribute(match[0], "ref"))
        reference = f"{letters(max(first, 0))}{top}:{letters(max(last, place))}{bottom}"
        return with_attribute(match[0], "ref", reference)

    return re.sub(rf"{TAG}{element}\s[^>]*>", widen, xml, count=1)


def _with_wider_filter(book: str, position: int, place: int) -> str:
    """The workbook names each filter's range again, and LibreOffice sorts by that."""

    def widen(match: re.Match[str]) -> str:
        tag, sheet, cells = match.groups()
        if attribute(tag, "localSheetId") != str(position) or not re.search(r"[A-Z]\$?\d", cells):
            return match[0]
        first, top, last, bottom = corners(cells)
        return f"{tag}{sheet}${letters(first)}${top}:${letters(max(last, place))}${bottom}"

    name = rf"""{TAG}definedName\s[^>]*["']_xlnm\._FilterDatabase[^>]*>"""
    return re.sub(rf"({name})([^<]*!)([^<!]*)", widen, book)


def _with_plain_columns(start: str, places: Sequence[int]) -> str:
    """Take the new columns out of any range of columns that is hidden or has a style."""

    def split(match: re.Match[str]) -> str:
        low, high = (int(attribute(match[0], name)) for name in ("min", "max"))
        cuts = [low - 1, *(p + 1 for p in places if low <= p + 1 <= high), high + 1]
        return "".join(
            with_attribute(with_attribute(match[0], "min", before + 1), "max", after - 1)
            for before, after in pairwise(cuts)
            if after - before > 1
        )

    start = re.sub(rf"{TAG}col\s[^>]*?(?:/>|>\s*</[^>]*>)", split, start)
    return re.sub(rf"{TAG}cols>\s*</[^>]*>", "", start)  # which may not be empty


def _extended_table(xml: str, added: Mapping[int, str], header: int) -> str:
    """An Excel table is sorted as one, so the one that holds the roster takes the new columns."""
    tag = re.search(rf"{TAG}table\s[^>]*>", xml)
    _, top, last, _ = corners(attribute(tag[0], "ref") if tag else "")
    if not tag or top != header or last > max(added):
        return xml
    old = re.findall(rf"{TAG}tableColumn\s[^>]*>", xml)
    names = [attribute(each, "name") for each in old] + list(added.values())
    adjoining = list(added) == list(range(last + 1, last + 1 + len(added)))
    distinct = len({name.lower() for name in names}) == len(names)
    if not (adjoining and distinct) or attribute(tag[0], "tableType") not in ("", "worksheet"):
        raise cannot_update(
            "the new columns cannot join its Excel table, and would not be sorted with it; "
            "use Table Design > Convert to Range"
        )
    highest = max(int(attribute(each, "id")) for each in old)
    columns = "".join(
        rf'<\1tableColumn id="{number}" name={quoteattr(name)}/>'
        for number, name in enumerate(added.values(), highest + 1)
    )
    xml = re.sub(r"</((?:\w+:)?)tableColumns>", columns + r"\g<0>", xml)
    xml = re.sub(
        rf"{TAG}tableColumns\s[^>]*>", lambda x: with_attribute(x[0], "count", len(names)), xml
    )
    return _widened(_widened(xml, "table", max(added)), "autoFilter", max(added))
