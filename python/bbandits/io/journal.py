"""Tables as a journal prints them, for LaTeX and for Excel."""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from bbandits.io.latex import escaped

if TYPE_CHECKING:
    from openpyxl import Workbook

SHEET = "table"
# In characters. Longer ones are wrapped, so that five columns fit the page of a plain article.
_WIDEST_NAME, _WIDEST_HEADING = 24, 11
_CONTROL = re.compile("[\x00-\x1f\x7f\ufffe\uffff]")


class Number(NamedTuple):
    """A missing value leaves its cell empty.

    A standard error stands beneath, in parentheses, and a p-value beneath that, in brackets, for
    a table with a column for each outcome.
    """

    value: float
    decimals: int = 3
    se: float = math.nan
    p: float = math.nan
    p_is_bound: bool = False


class Interval(NamedTuple):
    lower: float
    upper: float
    decimals: int = 3


Entry = str | Number | Interval


@dataclass(frozen=True)
class JournalTable:
    """All text is plain, and is printed as typed. A row may be shorter than the header.

    A row that holds nothing but a name heads a panel.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    footer: Sequence[Sequence[Entry]] = ()  # such as N, beneath a rule
    note: str = ""
    left: int = 1  # the first columns, which hold names
    title: str = ""
    further: Mapping[str, "JournalTable"] = field(default_factory=dict)  # by a short name

    def sheets(self) -> dict[str, "JournalTable"]:
        """This table and the further ones, by the names of their sheets in a workbook."""
        return {SHEET: self, **self.further}


def p_entry(p: float, is_bound: bool = False) -> Entry:
    """A p-value that no draw reached is only a bound, and is rounded up."""
    if is_bound:
        return f"<{math.ceil(round(p * 1000, 6)) / 1000:.3f}"
    return "<0.001" if p < 0.001 else Number(p)


def decimals_for(values: Iterable[float], digits: int = 2) -> int:
    """The decimals that show so many digits of the smallest value, such as a standard error."""
    smallest = min((abs(x) for x in values if x and math.isfinite(x)), default=0.01)
    return min(max(digits - 1 - math.floor(math.log10(smallest)), 0), 12)


class _Printed(NamedTuple):
    text: str
    is_math: bool = False
    number: Number | None = None


def _fixed(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0.0:,.{decimals}f}"


def _printed(entry: Entry) -> _Printed:
    if isinstance(entry, str):
        return _Printed(_CONTROL.sub(" ", entry), bool(re.fullmatch(r"<0\.\d{3}", entry)))
    if isinstance(entry, Number):
        if not math.isfinite(entry.value):
            return _Printed("")
        return _Printed(_fixed(entry.value, entry.decimals), True, entry)
    if not (math.isfinite(entry.lower) and math.isfinite(entry.upper)):
        return _Printed("")
    lower, upper = (_fixed(limit, entry.decimals) for limit in (entry.lower, entry.upper))
    return _Printed(f"[{lower}, {upper}]", True)


def _lines(rows: Sequence[Sequence[Entry]], width: int) -> Iterator[list[_Printed]]:
    """Each row, and then what stands beneath it. A panel's heading stays a single cell."""
    for row in rows:
        if len(row) == 1:
            yield [_printed(row[0])]
            continue
        entries = [*row, *[""] * (width - len(row))]
        yield list(map(_printed, entries))
        for beneath in zip(*map(_beneath, entries), strict=True):
            if any(beneath):
                yield [_Printed(text, bool(text)) for text in beneath]


def _beneath(entry: Entry) -> tuple[str, str]:
    if not isinstance(entry, Number):
        return "", ""
    return (
        f"({_fixed(entry.se, entry.decimals)})" if math.isfinite(entry.se) else "",
        f"[{_printed(p_entry(entry.p, entry.p_is_bound)).text}]" if math.isfinite(entry.p) else "",
    )


def printed_rows(table: JournalTable) -> list[list[str]]:
    """The body and the footer as text, for a web page."""
    lines = _lines([*table.rows, *table.footer], len(table.header))
    return [[cell.text for cell in line] for line in lines]


def _widths(table: JournalTable) -> list[int]:
    """Of each column's longest entry, in characters."""
    lines = [x for x in _lines([*table.rows, *table.footer], len(table.header)) if len(x) > 1]
    return [max((len(x[k].text) for x in lines), default=0) for k in range(len(table.header))]


def as_latex(table: JournalTable) -> str:
    """Tabulars for a table environment of the user's own. They need the package booktabs."""
    tabulars = "\n\\par\\bigskip\n".join(map(_tabular, table.sheets().values()))
    return f"% Needs \\usepackage{{booktabs}}.\n{tabulars}\n"


def _tabular(table: JournalTable) -> str:
    width = len(table.header)
    is_wrapped = [k < table.left and x > _WIDEST_NAME for k, x in enumerate(_widths(table))]
    alignment = "".join(
        r"p{10em}" if wrapped else "l" if k < table.left else "c"
        for k, wrapped in enumerate(is_wrapped)
    )

    def line(cells: Sequence[_Printed]) -> str:
        if len(cells) == 1:
            return rf"\multicolumn{{{width}}}{{l}}{{\textit{{{escaped(cells[0].text)}}}}} \\"
        texts = [
            # In mathematics a bare comma would be followed by a space.
            "$" + re.sub(r",(?=\d)", "{,}", cell.text) + "$" if cell.is_math else escaped(cell.text)
            for cell in cells
        ]
        for k in range(width):
            if is_wrapped[k] and texts[k]:
                texts[k] = rf"\raggedright {texts[k]}"
        return " & ".join(texts) + r" \\"

    lines = [r"\begingroup", r"\sbox0{%"]
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    lines += [" & ".join(map(_stacked, table.header)) + r" \\"]
    for rows in filter(None, (table.rows, table.footer)):
        lines += [r"\midrule", *map(line, _lines(rows, width))]
    # The box gives the note the table's own width.
    lines += [r"\bottomrule", r"\end{tabular}}%", r"\begin{minipage}{\wd0}"]
    if table.title:
        lines += [rf"\textit{{{escaped(_printed(table.title).text)}}}\par\smallskip"]
    lines += [r"\usebox0"]
    if table.note:
        note = escaped(_printed(table.note).text)
        lines += [r"\par\smallskip\footnotesize", rf"\textit{{Notes:}} {note}"]
    return "\n".join([*lines, r"\end{minipage}", r"\endgroup"])


def _stacked(heading: str) -> str:
    words = textwrap.wrap(_printed(heading).text, _WIDEST_HEADING, break_long_words=False)
    text = r" \\ ".join(map(escaped, words))
    return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{text}\end{{tabular}}" if len(words) > 1 else text


def as_workbook(table: JournalTable) -> "Workbook":
    """Estimates stay numbers, with all their digits; what stands in brackets is text."""
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for name, each in table.sheets().items():
        _fill(book.create_sheet(name), each)
    return book


def _fill(sheet: Any, table: JournalTable) -> None:
    from openpyxl.styles import Alignment, Border, Font, Side
    from openpyxl.utils import get_column_letter

    width, sheet.sheet_view.showGridLines = len(table.header), False
    widths = [min(max(x, _WIDEST_HEADING), _WIDEST_NAME) + 2 for x in _widths(table)]
    for k, characters in enumerate(widths):
        sheet.column_dimensions[get_column_letter(k + 1)].width = characters

    def write(row: int, cells: Sequence[_Printed]) -> None:
        for k, printed in enumerate(cells):
            cell = sheet.cell(row, k + 1)
            cell.alignment = Alignment("left" if k < table.left else "center", wrap_text=True)
            if printed.number is not None:
                cell.value = float(printed.number.value)
                cell.number_format = ("#,##0." + "0" * printed.number.decimals).rstrip(".")
            elif printed.text:
                # Excel would read _x000D_ as a character's code, and a leading = as a formula.
                cell.value = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", printed.text)
                cell.data_type, cell.number_format = "s", "@"
        if len(cells) == 1:
            sheet.merge_cells(start_row=row, end_row=row, start_column=1, end_column=width)
            sheet.cell(row, 1).font = Font(italic=True)

    row, rule = 0, Side("thin")
    if table.title:
        write(row := 1, [_printed(table.title)])
    first = row + 1
    for rows in filter(None, ([table.header], table.rows, table.footer)):
        for cells in _lines(rows, width):
            write(row := row + 1, cells)
        for k in range(width):
            sheet.cell(row, k + 1).border = Border(top=rule if row == first else None, bottom=rule)
    if table.note:
        note = _printed(f"Notes: {table.note}")
        write(row + 1, [note])
        sheet.cell(row + 1, 1).font = Font(size=9)
        sheet.cell(row + 1, 1).number_format = "General"  # a long text would show as ####
        # Excel does not fit the height of merged cells to their text.
        sheet.row_dimensions[row + 1].height = 12 * len(textwrap.wrap(note.text, sum(widths))) + 3
