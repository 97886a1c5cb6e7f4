"""A figure as SVG inside a web page. It needs no matplotlib, which Stata's set-up leaves out."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape

import numpy as np

from bbandits.arrays import Floats
from bbandits.figures import layout
from bbandits.figures.spec import Figure, Panel, Series

# Lengths are in pixels. A letter's width is that of an average one, with some to spare.
_WIDTH, _LETTER, _LINE, _KEY = 640, 6.6, 16, 30
_DASHES = ("none", "7 3", "7 3 2 3", "2 3", "10 3 2 3 2 3")
_MARKERS = (
    "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "m-3-3h6v6h-6z",
    "m0-4l4 7h-8z",
    "m0-4l4 4-4 4-4-4z",
    "m0 4l4-7h-8z",
)
Span = tuple[float, float]
Ticks = dict[float, str]


@dataclass(frozen=True)
class _Axes:
    """A panel's place on the page, and the values at its left and right, and top and bottom."""

    left: float
    top: float
    width: float
    height: float
    across: Span
    down: Span
    horizontal: bool = False

    def points(self, x: Floats, y: Floats) -> list[tuple[float, float]]:
        """Whatever lies outside the panel is drawn on its edge."""
        across, down = (y, x) if self.horizontal else (x, y)
        return list(zip(map(self.from_left, across), map(self.from_top, down), strict=True))

    def from_left(self, value: float) -> float:
        return round(self.left + self.width * _share(value, self.across), 1)

    def from_top(self, value: float) -> float:
        return round(self.top + self.height * _share(value, self.down), 1)


def svg(figure: Figure) -> str:
    """One <svg> element, without ids or style sheets, so that a page can hold any number."""
    figure = layout.with_room_for_labels(figure)
    below, beside = [figure.xtitle, figure.ytitle][:: -1 if figure.horizontal else 1]
    parts, top = _paragraph(figure.title, 4, 'font-weight="bold"')
    panels, bottom = _panels(figure, top + 6)
    turned = f'transform="translate(12 {(top + bottom) / 2:.0f}) rotate(-90)"'
    parts += [*panels, _text(0, 0, beside, more=turned)]
    caption, bottom = _paragraph(below, bottom)
    legend, bottom = _legend(figure, bottom + 4)
    note, bottom = _paragraph(figure.note, bottom, 'fill="#555"')
    about = escape(figure.title or f"{figure.ytitle} by {figure.xtitle}")
    return (
        f'<svg viewBox="0 0 {_WIDTH} {bottom + 4:.0f}" width="{_WIDTH}" role="img" '
        f'aria-label="{about}" font-family="sans-serif" font-size="12" '
        f'style="max-width:100%">{"".join([*parts, *caption, *legend, *note])}</svg>'
    )


def _panels(figure: Figure, top: float) -> tuple[list[str], float]:
    rows, columns = layout.grid(figure)
    named, slant = layout.named_ticks(figure)
    cell, parts = (_WIDTH - 24) / columns, []
    height = 230.0 if rows == 1 else 120.0
    if figure.horizontal:
        height = max(height / 2, _LINE * (len(named) + 1))
    under = 24 + 0.7 * _widest(named) * slant
    titled = _LINE * any(panel.title for panel in figure.panels)
    for number, panel in enumerate(figure.panels):
        x = _span(figure.xrange, figure.panels if figure.share_x else [panel], "x")
        y = _span(figure.yrange, figure.panels if figure.share_y else [panel], "y")
        ticks = [named or _ticks(x, columns), {} if figure.hide_yticks else _ticks(y, columns)]
        across, down = ticks[:: -1 if figure.horizontal else 1]
        margin = min(max(_widest(down), 4 * _LETTER) + 10, 0.65 * cell)
        row, column = divmod(number, columns)
        corner = 24 + column * cell + margin, top + titled + row * (titled + height + under)
        spans = (y, x) if figure.horizontal else (x, y[::-1])
        axes = _Axes(*corner, cell - margin - 12, height, *spans, figure.horizontal)
        title = textwrap.shorten(panel.title, max(int(cell / _LETTER), 8), placeholder="...")
        parts.append(_text(axes.left + axes.width / 2, axes.top - 10, title))
        parts += [*_scales(axes, across, down, slant), *_contents(axes, panel, figure)]
    return parts, top + rows * (titled + height + under)


def _span(fixed: Span | None, panels: Sequence[Panel], axis: str) -> Span:
    low, high = fixed or layout.extent(panels, axis, with_lines=True)
    margin = 0.04 * (high - low) * (fixed is None) if high > low else abs(low) / 10 or 1
    return low - margin, high + margin


def _share(value: float, span: Span) -> float:
    return min(max(float((value - span[0]) / (span[1] - span[0])), 0), 1)


def _ticks(span: Span, columns: int) -> Ticks:
    values = layout.round_values(span, 7 if columns == 1 else 5)
    return {at: f"{at + 0:,.10g}" for at in values.tolist()}


def _widest(ticks: Ticks) -> float:
    return _LETTER * max(map(len, ticks.values()), default=0)


def _scales(axes: _Axes, across: Ticks, down: Ticks, slant: bool) -> Iterator[str]:
    bottom = axes.top + axes.height
    path = f"M{axes.left:.1f} {axes.top:.1f}V{bottom:.1f}h{axes.width:.1f}"
    for at, name in across.items():
        x = axes.from_left(at)
        path += f"M{x} {bottom:.1f}v4"
        turned = f'transform="rotate(-45 {x} {bottom + 10:.1f})"'
        yield _text(x, bottom + 12, name, *(("end", turned) if slant else ()))
    for at, name in down.items():
        path += f"M{axes.left:.1f} {axes.from_top(at)}h-4"
        yield _text(axes.left - 7, axes.from_top(at), name, "end")
    yield f'<path d="{path}" fill="none" stroke="#333"/>'


def _contents(axes: _Axes, panel: Panel, figure: Figure) -> Iterator[str]:
    shown = layout.back_to_front(panel)
    for series, hours in zip(shown, layout.label_hours(shown, figure), strict=True):
        yield _series(axes, series)
        places = axes.points(series.x, series.y)
        for (x, y), text, hour in zip(places, series.point_labels, hours, strict=False):
            right, up = layout.CLOCK[hour]
            yield _text(x + 6 * right, y - 11 * up, text, ("middle", "start", "end")[right])
    for line in panel.reference_lines:
        if (line.axis == "x") != figure.horizontal:
            path = f"M{axes.from_left(line.at)} {axes.top:.1f}v{axes.height:.1f}"
        else:
            path = f"M{axes.left:.1f} {axes.from_top(line.at)}h{axes.width:.1f}"
        yield f'<path d="{path}" stroke="{layout.colour(line.style)}" stroke-dasharray="4 3"/>'


def _series(axes: _Axes, series: Series) -> str:
    colour = layout.PALE if series.muted else layout.colour(series.colour)
    style, x, y = 0 if series.muted else series.style or 0, series.x, series.y
    upper = y if series.upper is None else series.upper
    if series.kind == "scatter" or (series.kind == "line" and len(x) == 1):
        marker = _MARKERS[style % len(_MARKERS)]
        lines, look = [f"{_path([at])}{marker}" for at in axes.points(x, y)], f'fill="{colour}"'
    elif series.kind == "line":
        lines, dashes = [_path(axes.points(x, y))], _DASHES[style % len(_DASHES)]
        width = 1 if series.muted else 2
        look = f'fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"'
    elif series.kind == "interval":
        lines = list(map(_path, zip(axes.points(x, y), axes.points(x, upper), strict=True)))
        look = f'stroke="{colour}" stroke-width="1.5"'
    elif series.kind == "bar":
        half = series.width / 2
        corners = [axes.points(x + side, top) for side, top in _corners(half, y)]
        lines = [_path(bar) + "z" for bar in zip(*corners, strict=True)]
        look = f'fill="{colour}" fill-opacity=".6" stroke="#333" stroke-width=".5"'
    else:
        lines = [_path(axes.points(x, y) + axes.points(x, upper)[::-1])]
        look = f'fill="{colour}" fill-opacity="{0.2 if series.kind == "band" else 0.7}"'
    return f'<path d="{"".join(lines)}" {look}/>'


def _corners(half: float, heights: Floats) -> list[tuple[float, Floats]]:
    return [(-half, 0 * heights), (-half, heights), (half, heights), (half, 0 * heights)]


def _path(points: Sequence[tuple[float, float]]) -> str:
    return "M" * bool(points) + "L".join(f"{x:g} {y:g}" for x, y in points)


def _legend(figure: Figure, top: float) -> tuple[list[str], float]:
    if not (labels := layout.legend_labels(figure)):
        return [], top
    series = {s.label: s for panel in figure.panels for s in layout.back_to_front(panel)}
    across = layout.legend_columns(labels, int(_WIDTH / _LETTER))
    cell = _LETTER * (max(len(layout.shortened(label)) for label in labels) + 8)
    parts = []
    for number, label in enumerate(labels):
        row, column = divmod(number, across)
        left, y = (_WIDTH - across * cell) / 2 + column * cell, top + _LINE * row
        parts.append(_series(_Axes(left, y + 3, _KEY, 10, (0, 1), (1, 0)), _key(series[label])))
        parts.append(_text(left + _KEY + 5, y + _LINE / 2, layout.shortened(label), "start"))
    return parts, top + _LINE * math.ceil(len(labels) / across) + 4


def _key(series: Series) -> Series:
    """A sample of the series in the unit square."""
    ends, middle = np.array([0.0, 1.0]), np.full(2, 0.5)
    if series.kind in ("line", "scatter"):
        return replace(series, x=ends if series.kind == "line" else middle, y=middle)
    if series.kind in ("band", "area"):
        return replace(series, x=ends, y=np.zeros(2), upper=np.ones(2))
    return replace(series, x=middle[:1], y=ends[1:], upper=ends[:1], width=1)


def _paragraph(text: str, top: float, more: str = "") -> tuple[list[str], float]:
    lines = textwrap.wrap(text, int(_WIDTH / _LETTER))
    parts = [_text(_WIDTH / 2, top + _LINE * (n + 0.5), x, more=more) for n, x in enumerate(lines)]
    return parts, top + _LINE * len(lines)


def _text(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    """Centred on the height `y`."""
    place = f'x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}" {more}'.strip()
    return text and f"<text {place}>{escape(text)}</text>"
