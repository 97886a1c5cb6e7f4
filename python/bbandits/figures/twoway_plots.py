"""A figure's series as the plots of a twoway command, and the data that they read.

The data are long: a row per point, with its panel and plot. So there are few variables however
many arms there are, and by() draws the panels, which lets users' twoway options apply.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import InputError
from bbandits.figures import layout
from bbandits.figures.spec import Figure, Panel, Series
from bbandits.figures.stata_text import (
    HISTOGRAM,
    PLOT_OPTIONS,
    GraphOptions,
    escaped,
    parse_options,
)
from bbandits.io.column import Column

_PSTYLES = 15  # that every scheme defines
# Seven of each, so that with fifteen colours no look repeats in a legend.
_PATTERNS = ("solid", "dash", "shortdash", "longdash_dot", "longdash", "dash_dot", "shortdash_dot")
_MARKERS = ("O", "D", "T", "S", "Oh", "Dh", "Th")
_INTENSITIES = (80, 45, 100, 25)
# Stata holds under 2,000 sersets, and may take one for each plot in each panel.
_MAX_SERSETS = 1500
_MAX_PLOTS = 150


class TwowayPlots(NamedTuple):
    columns: list[Column]
    command: str  # as far as the options of the whole graph
    keys: dict[str, int]  # the number of the plot that stands for each label in the legend


@dataclass(frozen=True)
class _Look:
    """What the series of one plot have in common."""

    kind: str
    style: int | None = None
    colour: int | None = None
    width: float = 0
    label: str = ""
    muted: bool = False
    labels_points: bool = False


def twoway_plots(figure: Figure, theirs: GraphOptions) -> TwowayPlots:
    """Takes from `theirs` the options that belong inside a plot."""
    panels = [_marks(panel, figure) for panel in figure.panels]
    labels = layout.legend_labels(figure)
    # A figure too large for Stata recycles its looks, and so loses its legend.
    for cycle, keyed in ((layout.MAX_KEYS, labels), (_PSTYLES, []), (1, [])):
        looks = [[_look(kind, s, cycle, keyed) for kind, s in marks] for marks in panels]
        plots = list(dict.fromkeys(look for panel in looks for look in panel))
        if len(plots) <= min(_MAX_PLOTS, _MAX_SERSETS / max(len(panels), 1)):
            break
    plots.sort(key=lambda look: look.kind == "reference")
    numbers = {look: number for number, look in enumerate(plots or [_Look("scatter")], 1)}
    columns = _columns(
        figure,
        [[series for _, series in marks] for marks in panels],
        [[numbers[look] for look in panel] for panel in looks],
    )
    drawing = [_plot(look, number, figure.horizontal) for look, number in numbers.items()]
    _add_their_looks(drawing, list(numbers), theirs)
    keys = {look.label: numbers[look] for look in reversed(plots)}
    text = " ".join(f"({plot}, {options})" for plot, options in drawing)
    return TwowayPlots(columns, f"twoway {text},", {label: keys[label] for label in keyed})


def histogram_plot(figure: Figure, theirs: GraphOptions) -> TwowayPlots:
    """Bars of shares, drawn by Stata's own `histogram`, so that all its options apply."""
    bars, *others = [layout.drawn(series) for panel in figure.panels for series in panel.series]
    if others or bars.kind != "bar" or not math.isclose(bars.y.sum(), 1):
        option = theirs.take(HISTOGRAM)[0].word
        raise InputError(f"the graph option {option} applies only to a histogram of shares")
    # The shares' common denominator gives back whole numbers of units, which weights must be.
    units = math.lcm(*(Fraction(share).limit_denominator(10**7).denominator for share in bars.y))
    counts = Column("units", np.round(bars.y * min(units, 10**9)))
    theirs.take("Discrete")
    scale = "" if theirs.has("DENsity FRACtion FREQuency percent") else " fraction"
    turn = " horizontal" if figure.horizontal else ""
    command = f"histogram x [fweight=units], discrete{scale}{turn}"
    return TwowayPlots([Column("x", bars.x), counts], command, {})


def _columns(figure: Figure, panels: list[list[Series]], plots: list[list[int]]) -> list[Column]:
    blocks, texts, hours = [np.full((5, 0), np.nan)], [], []
    for panel, (shown, numbers) in enumerate(zip(panels, plots, strict=True), 1):
        blocks.append(np.array([[panel], [0], [np.nan], [np.nan], [np.nan]]))  # even if empty
        texts.append("")
        hours.append(3)
        for series, number, sides in zip(
            shown, numbers, layout.label_hours(shown, figure), strict=True
        ):
            points = _points(series, figure)
            blocks.append(np.vstack([np.full_like(points[:2], [[panel], [number]]), points]))
            unlabelled = points.shape[1] - len(sides)
            texts += [escaped(text) for text in series.point_labels] + [""] * unlabelled
            hours += sides + [3] * unlabelled
    data = np.hstack(blocks)
    titles = [escaped(layout.shortened(panel.title)) or " " for panel in figure.panels]
    columns = [
        Column("panel", data[0], value_labels=dict(enumerate(titles, 1)), whole=True),
        Column("plot", data[1], whole=True),
        *map(Column, ("x", "y", "upper"), data[2:]),
    ]
    if any(texts):
        columns += [Column("text", np.array(texts, object)), Column("hour", np.array(hours))]
    return columns


def _marks(panel: Panel, figure: Figure) -> list[tuple[str, Series]]:
    """Series and reference lines. Those are data, since xline() would repeat in every panel."""
    marks: list[tuple[str, Series]] = [(s.kind, s) for s in layout.back_to_front(panel)]
    if not panel.reference_lines:
        return marks
    x_span = layout.extent(figure.panels if figure.share_x else [panel], "x")
    y_span = np.array(
        figure.yrange or layout.extent(figure.panels if figure.share_y else [panel], "y")
    )
    for line in panel.reference_lines:
        at = np.full(2, line.at)
        x, y = (at, y_span) if line.axis == "x" else (x_span, at)
        marks.append(("reference", layout.drawn(Series("line", x, y, style=line.style))))
    return marks


def _look(kind: str, series: Series, cycle: int, labels: list[str]) -> _Look:
    label = series.label if series.label in labels else ""
    if kind in ("reference", "band"):  # these vary in colour only
        cycle = min(cycle, _PSTYLES)
    style, colour = (
        None if x is None or series.muted else x % cycle for x in (series.style, series.colour)
    )
    width = series.width if kind == "bar" else 0
    return _Look(kind, style, colour, width, label, series.muted, any(series.point_labels))


def _points(series: Series, figure: Figure) -> Floats:
    """Rows x, y and upper, ending in a missing point that parts this series from the next."""
    points = np.array([series.x, series.y, series.upper])
    if figure.yrange:  # Stata widens an axis to hold the data, so the data are cut instead
        cut = np.clip(points[1:], *figure.yrange)
        if series.kind in ("line", "scatter"):
            cut[~np.isclose(cut, points[1:])] = np.nan
        points[1:] = cut
    return np.hstack([points, np.full((3, 1), np.nan)])


def _plot(look: _Look, number: int, horizontal: bool) -> tuple[str, GraphOptions]:
    style = look.style or 0
    pattern, marker = _PATTERNS[style % len(_PATTERNS)], _MARKERS[style % len(_MARKERS)]
    fill = f"fintensity({_INTENSITIES[style // _PSTYLES]})"
    colour = "gs12" if look.muted else "gs7" if look.colour is None else ""
    pair = "x y" if horizontal else "y x"
    plot, options = {
        "line": (f"line {pair}", f"lpattern({pattern}) cmissing(n)"),
        "reference": (f"line {pair}", "lpattern(dash) lwidth(thin) cmissing(n)"),
        "scatter": (f"scatter {pair}", f"msymbol({marker})"),
        "bar": ("bar y x", f"barwidth({look.width:.12g}) base(0) {fill}"),
        "band": ("rarea y upper x", f"fcolor({colour}%25) lwidth(none) cmissing(n)"),
        "area": ("rarea y upper x", f"{fill} lwidth(vthin) cmissing(n)"),
        "interval": ("rcap y upper x", ""),
    }[look.kind]
    parts = [f"pstyle(p{(look.colour or 0) % _PSTYLES + 1})", options]
    if colour and look.kind != "band":
        prefixes = {"scatter": "m", "bar": "fl", "area": "fl"}.get(look.kind, "l")
        parts += [f"{prefix}color({colour})" for prefix in prefixes]
    if look.muted and look.kind == "line":
        parts.append("lwidth(vthin)")
    if look.labels_points:
        parts.append("mlabel(text) mlabvposition(hour) mlabsize(small) mlabcolor(black)")
    if horizontal and look.kind not in ("line", "reference", "scatter"):
        parts.append("horizontal")
    return f"{plot} if plot == {number}", parse_options(" ".join(parts))


def _add_their_looks(
    plots: list[tuple[str, GraphOptions]], looks: list[_Look], theirs: GraphOptions
) -> None:
    """Move options such as color() into each plot that takes them, in place of our own."""
    moved = []
    for (plot, ours), look in zip(plots, looks, strict=True):
        if look.kind in ("reference", "band") or look.muted:  # these stay in the background
            continue
        names = PLOT_OPTIONS[plot.split()[0]]
        given = [option for option in theirs if option.among(names)]
        for name in (option.among(names) for option in given):
            ours.take("fcolor lcolor mcolor" if name == "color" else name)
        ours += given
        moved += given
    theirs[:] = [option for option in theirs if option not in moved]
