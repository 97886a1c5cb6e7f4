"""Plain-text tables, the same in Stata, Python and a terminal."""

import html
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

_TABLE = re.compile(r"^(-{3,})\n(.*)\n\1\n((?:.*\n)*?)\1\n", re.MULTILINE)


def number(value: float, digits: int = 4) -> str:
    """Fixed decimals where they show the value, an exponent elsewhere, and "." if missing."""
    if not math.isfinite(value):
        return "."
    if value != 0 and not 10**-digits <= abs(value) < 1e12:
        return f"{value:.{max(digits - 2, 1)}e}"
    return f"{value + 0.0:.{digits}f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun == "batch" else "s")


def wrapped(sentences: str) -> str:
    """A note beneath a table, in lines that fit Stata's Results window."""
    return textwrap.fill(sentences, 79, break_on_hyphens=False)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> str:
    """Aligned columns, of which the first `left` hold names and the rest numbers."""
    lines = [list(header), *map(list, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    rule = "-" * (sum(widths) + 2 * (len(widths) - 1))

    def align(line: Sequence[str]) -> str:
        cells = zip(line, widths, strict=True)
        padded = (c.ljust(w) if i < left else c.rjust(w) for i, (c, w) in enumerate(cells))
        return "  ".join(padded).rstrip()

    return "\n".join([rule, align(lines[0]), rule, *map(align, lines[1:]), rule])


def parts(report: str) -> Iterator[str | list[list[str]]]:
    """The report's text, and in turn each of its tables, as a header and rows of cells."""
    pieces = _TABLE.split(report + "\n")
    yield pieces[0]
    for header, body, after in zip(pieces[2::4], pieces[3::4], pieces[4::4], strict=True):
        yield from (_cells([header, *body.splitlines()]), after)


def _cells(lines: Sequence[str]) -> list[list[str]]:
    """Columns part where every line has two blanks, but for a heading, which may run over them."""
    headings = {line for line in lines[1:] if "  " not in line.strip()}
    columns = zip_longest(*(line for line in lines if line not in headings), fillvalue=" ")
    inked = "".join(" " if set(column) == {" "} else "x" for column in columns)
    spans = [match.span() for match in re.finditer("x(?: ?x)*", inked)]
    return [
        [line.strip(), *[""] * (len(spans) - 1)]
        if line in headings
        else [line[start:stop].strip() for start, stop in spans]
        for line in lines
    ]


def as_html(report: str) -> str:
    """For a notebook: the report's tables as HTML tables, and its other lines as they stand."""
    return "".join(_paragraph(x) if isinstance(x, str) else _html_table(x) for x in parts(report))


def _paragraph(text: str) -> str:
    lines = map(html.escape, text.strip("\n").splitlines())
    return f"<p>{'<br>'.join(lines)}</p>" if text.strip() else ""


def _html_table(cells: Sequence[Sequence[str]]) -> str:
    rows = []
    for number, row in enumerate(cells):
        tag = "td" if number else "th"
        rows.append(f"<tr>{''.join(f'<{tag}>{html.escape(x)}</{tag}>' for x in row)}</tr>")
    return f"<table>{''.join(rows)}</table>"
