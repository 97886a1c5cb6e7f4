"""What a sheet's XML says that calamine does not pass on, or needs to be spared."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from operator import itemgetter

from bbandits.io.xlsx.package import (
    TAG,
    Package,
    attribute,
    corners,
    letters,
    place_of,
    with_attribute,
)

_MOST_EMPTY_CELLS = 2_000_000  # calamine takes 32 bytes for each within the filled ones' bounds
_ERROR = re.compile(r""" t=["']e["'](?=[^<>]*>)""")  # within a tag, and not in a cell's text


class SheetXml:
    """`rows` is the XML of the rows, and `start` and `end` are all that stands around it."""

    def __init__(self, package: Package, position: int) -> None:
        self.package, self.part = package, package.sheet_part(position)
        self.position = position
        xml = package.text(self.part)
        opening = re.search(r"<(\w+:)?sheetData\b[^>]*>", xml)
        if not opening:
            raise ValueError("no sheetData")
        self.prefix = prefix = opening[1] or ""
        closing = max(xml.rfind(f"</{prefix}sheetData>"), opening.end())
        self.start, self.rows, self.end = (
            xml[: opening.end()],
            xml[opening.end() : closing],
            xml[closing:],
        )
        self.cell = re.compile(rf"<{prefix}c\b[^>]*?(?:/>|>.*?</{prefix}c>)", re.DOTALL)
        self.formula = re.compile(rf"<{prefix}f[\s/>]")

    @cached_property
    def merged(self) -> list[tuple[int, int, int, int]]:
        ranges = re.findall(rf"{TAG}mergeCell\s[^>]*>", self.end)
        return [corners(attribute(each, "ref")) for each in ranges]

    def each_row(self) -> Iterator[str]:
        opening = f"<{self.prefix}row"
        start = self.rows.find(opening)
        while start >= 0:
            end = self.rows.find(opening, start + 1)
            yield self.rows[start:end] if end >= 0 else self.rows[start:]
            start = end

    def uncalculated(self) -> Iterator[tuple[int, int]]:
        """The column and row of each formula that has no result, and so reads as empty."""
        result = re.compile(rf"""<{self.prefix}v>[^<]|\bt=["']str""")
        for formula in self.formula.finditer(self.rows):
            cell = self.cell.match(
                self.rows, self.rows.rfind(f"<{self.prefix}c", 0, formula.start())
            )
            if cell and not result.search(cell[0]):
                yield corners(attribute(cell[0], "r"))[:2]

    def has_errors(self) -> bool:
        return bool(_ERROR.search(self.rows))

    def is_sparse(self) -> bool:
        """Whether the cells lie so far apart that the empty ones between would fill the memory."""
        extent = re.search(rf"{TAG}dimension\s[^>]*>", self.start)
        *_, last_column, last_row = corners(attribute(extent[0] if extent else "", "ref"))
        cells = self.rows.count(f"<{self.prefix}c ")
        area = (last_column + 1) * last_row
        if area < cells:  # the extent is not stated, or wrongly
            last = self.rows[max(self.rows.rfind(f"<{self.prefix}row "), 0) :]
            columns = set(re.findall(r""" r=["']([A-Z]+)""", self.rows))
            area = (max(map(place_of, columns), default=0) + 1) * int(attribute(last, "r") or 0)
        return area > 10 * cells + _MOST_EMPTY_CELLS

    def compacted(self, styled: bool = True) -> tuple[bytes, list[int], list[int]]:
        """The workbook with this sheet's empty columns and rows closed up, and the places and
        numbers that the others had. Errors become text. Unless it is `styled`, dates are left as
        plain numbers."""
        cells = (x for x in self.cell.findall(_ERROR.sub(' t="str"', self.rows)) if "</" in x)
        filled = [(*corners(attribute(cell, "r"))[:2], cell) for cell in cells]
        places, numbers = sorted({x[0] for x in filled}), sorted({x[1] for x in filled})
        columns = {place: letters(new) for new, place in enumerate(places)}
        rows = []
        for new, (_, row) in enumerate(groupby(filled, itemgetter(1)), 1):
            moved = (with_attribute(cell, "r", f"{columns[place]}{new}") for place, _, cell in row)
            body = "".join(cell if styled else with_attribute(cell, "s", 0) for cell in moved)
            rows.append(f'<{self.prefix}row r="{new}">{body}</{self.prefix}row>')
        start = re.sub(rf"{TAG}dimension\s[^>]*/>", "", self.start)
        xml = "".join([start, *rows, self.end])
        return self.package.with_part(self.part, xml), places, numbers
