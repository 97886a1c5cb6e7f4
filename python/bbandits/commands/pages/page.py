"""A page as data, and its one template. All text is escaped there, whoever wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from bbandits.io.files import PathLike, Saved, check_suffix, check_writable, drafts


class Grid(NamedTuple):
    """A table of text, whose first `left` columns hold names and the others numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1
    caption: str = ""
    note: str = ""


class Items(NamedTuple):
    items: Sequence[str]


class Picture(NamedTuple):
    svg: str  # from figures.svg, which has escaped its text
    caption: str


Block = str | Grid | Items | Picture  # text is a paragraph


class Section(NamedTuple):
    heading: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]


def render(page: Page) -> str:
    import jinja2

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests["a"] = lambda block, kind: type(block).__name__ == kind
    template = (files(__package__) / "page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(page=page)


def check_page(path: PathLike, replace: bool) -> Path:
    target = check_suffix(path if Path(path).suffix else f"{path}.html", [".html", ".htm"])
    check_writable(target, replace)
    return target


def save_page(page: Page, path: Path, replace: bool) -> str:
    """Returns a line for the report."""
    text = render(page)
    with drafts([path], last_check=lambda: check_writable(path, replace)) as (draft,):
        draft.write_bytes(text.encode())
    return Saved(path).report()
