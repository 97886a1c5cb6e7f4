"""The tables that a result already has, as blocks of a page."""

import re
from collections.abc import Iterator

from bbandits.commands.pages.page import Block, Grid
from bbandits.io.journal import JournalTable, printed_rows
from bbandits.text import parts

_NUMERIC = re.compile(r"[-+<>=\[(.,%)\]\de ]*|-?inf")
_WIDTH = 79  # at which the printed report's sentences are wrapped


def from_journal(table: JournalTable) -> Grid:
    return Grid(table.header, printed_rows(table), table.left, table.title, table.note)


def from_text(report: str) -> Iterator[Block]:
    """A section of the printed report. The line above a table is its caption."""
    waiting: list[str] = []
    for part in parts(report):
        if isinstance(part, str):
            waiting = _paragraphs(part)
            continue
        caption = waiting.pop() if waiting and not waiting[-1].endswith(".") else ""
        header, *rows = part
        is_name = [not all(map(_NUMERIC.fullmatch, column)) for column in zip(*rows, strict=True)]
        yield from waiting
        yield Grid(header, rows, [*is_name[1:], False].index(False) + 1, caption)
    yield from waiting


def _paragraphs(text: str) -> list[str]:
    """A line that was wrapped joins the next, whose first word it had no room for."""
    paragraphs: list[str] = []
    last = ""
    for line in map(str.strip, text.splitlines()):
        if last and line and len(last) + 1 + len(line.split()[0]) > _WIDTH:
            paragraphs[-1] += f" {line}"
        elif line:
            paragraphs.append(line)
        last = line
    return paragraphs
