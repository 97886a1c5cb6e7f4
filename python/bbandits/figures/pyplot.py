"""Figures in matplotlib, and their files."""

import math
import textwrap
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bbandits.figures import layout
from bbandits.figures.spec import Figure, Panel, Series
from bbandits.io.files import PathLike, check_suffix, check_writable, drafts

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Drawing

# The lengths of these cycles and of the colours share no factor, so no look repeats in a legend.
_PATTERNS = ("-", "--", "-.", ":", (0, (6, 1.5, 1, 1.5, 1, 1.5)))
_MARKERS = "os^DvPX<*"
_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx", "||||", "----", "oo", "++")
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
# A figure is five inches wide, so that this is still about 7 points in a journal's column.
_FONT = 10


def draw(figure: Figure, drawing: "Drawing | None" = None) -> "Drawing":
    """Draw on an empty figure. By default that is a new one which needs no pyplot or backend."""
    from matplotlib.figure import Figure as Drawing

    figure = layout.with_room_for_labels(figure)
    rows, columns = layout.grid(figure)
    ticks, slant = layout.named_ticks(figure)
    labels = layout.legend_labels(figure)
    longest = max(map(len, ticks.values()), default=0)
    width = max(5, min(1.5 * columns + 0.6, 14), 3.4 + 0.07 * longest * figure.horizontal)
    if len(labels) > 12:  # room for two columns of keys
        width = max(width, 0.13 * max(len(layout.shortened(label)) + 8 for label in labels))
    each = 2.7 if rows == 1 else 1.15 if columns > 1 else 0.9
    if figure.horizontal:
        each = max(each * 0.6, 0.16 * len(ticks) + 0.3)
    title, note = _wrapped(figure.title, width * 11), _wrapped(figure.note, width * 16)
    key_font = _FONT - (1 if len(labels) <= 8 else 2.5)
    across = layout.legend_columns(labels, int(width * 118 / key_font)) if labels else 1
    # The legend and the note have strips of their own, below the panels.
    strips = [
        rows * each + 0.6 + 0.2 * len(title.splitlines()) + 0.05 * longest * slant,
        math.ceil(len(labels) / across) * key_font * 1.45 / 72 + 0.1 * bool(labels),
        0.15 * len(note.splitlines()),
    ]
    height = sum(strips)
    drawing = drawing or Drawing()
    drawing.set_size_inches(width, height)
    bottom = sum(strips[1:]) / height
    drawing.set_layout_engine("constrained", rect=(0, bottom, 1, 1 - bottom))

    shared = [figure.share_x, figure.share_y or figure.yrange is not None]
    sharex, sharey = shared[::-1] if figure.horizontal else shared
    cells = list(drawing.subplots(rows, columns, sharex=sharex, sharey=sharey, squeeze=False).flat)
    handles: dict[str, Any] = {}
    for axes, panel in zip(cells, figure.panels, strict=False):
        handles = _panel(axes, panel, figure) | handles
        _scales(axes, figure, ticks, slant)
        axes.set_title(_wrapped(panel.title, width * 11 / columns), size=_FONT - 1, **_PLAIN)
    for index in range(len(figure.panels), len(cells)):
        cells[index].set_visible(False)
        cells[index - columns].tick_params(labelbottom=True)

    below, beside = [figure.xtitle, figure.ytitle][:: -1 if figure.horizontal else 1]
    below, beside = _wrapped(below, width * 10), _wrapped(beside, strips[0] * 11)
    if len(cells) == 1:
        cells[0].set_xlabel(below, size=_FONT, **_PLAIN)
        cells[0].set_ylabel(beside, size=_FONT, **_PLAIN)
    else:
        # Placed by hand, the label would get no room from the layout: so it joins the strips.
        line = 0.22 * len(below.splitlines()) / height
        drawing.set_layout_engine("constrained", rect=(0, bottom + line, 1, 1 - bottom - line))
        drawing.text(0.53, bottom + line, below, ha="center", va="top", size=_FONT, **_PLAIN)
        drawing.supylabel(beside, y=(1 + bottom) / 2, size=_FONT, **_PLAIN)
    if title:
        drawing.suptitle(title, size=_FONT + 1, **_PLAIN)
    if labels:
        legend = drawing.legend(
            [handles[label] for label in labels],
            ["key"] * len(labels),  # older versions drop labels that start with an underscore
            loc="upper center",
            bbox_to_anchor=(0.5, bottom),
            ncols=across,
            fontsize=key_font,
            frameon=False,
            borderaxespad=0,
            labelspacing=0.35,
            columnspacing=1.2,
            handlelength=2.6,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=layout.shortened(label), **_PLAIN)
    drawing.text(0.01, 0.03 / height, note, va="bottom", size=_FONT - 2, **_PLAIN)
    return drawing


def _wrapped(text: str, characters: float) -> str:
    return textwrap.fill(text, max(int(characters), 8)) if len(text) > characters else text


def _panel(axes: "Axes", panel: Panel, figure: Figure) -> dict[str, Any]:
    """Draw a panel, and return the artist that stands for each label."""
    styles = {s.style for s in panel.series if s.kind == "line" and not s.muted}
    shown = layout.back_to_front(panel)
    handles: dict[str, Any] = {}
    for series, hours in zip(shown, layout.label_hours(shown, figure), strict=True):
        artist = _series(axes, series, figure.horizontal, crowded=len(styles) > len(_PATTERNS))
        handles.setdefault(series.label, artist)
        _label_points(axes, series, hours, figure.horizontal)
    for line in panel.reference_lines:
        across = axes.axvline if (line.axis == "x") != figure.horizontal else axes.axhline
        across(line.at, color=layout.colour(line.style), linestyle=(0, (3, 2)), linewidth=0.8)
    return handles


def _label_points(axes: "Axes", series: Series, hours: list[int], horizontal: bool) -> None:
    for x, y, text, hour in zip(series.x, series.y, series.point_labels, hours, strict=False):
        across, up = layout.CLOCK[hour]
        axes.annotate(
            text,
            (y, x) if horizontal else (x, y),
            (4 * across, 3.5 * up),
            textcoords="offset points",
            ha={-1: "right", 0: "center", 1: "left"}[across],
            va={-1: "top", 0: "center", 1: "bottom"}[up],
            size=_FONT - 2,
            **_PLAIN,
        )


def _series(axes: "Axes", series: Series, horizontal: bool, crowded: bool) -> Any:
    from matplotlib.colors import to_rgb
    from matplotlib.patches import Patch

    style = 0 if series.muted else series.style or 0
    colour = layout.PALE if series.muted else layout.colour(series.colour)
    x, y, upper = series.x, series.y, series.y if series.upper is None else series.upper
    pair = (y, x) if horizontal else (x, y)
    marker = _MARKERS[style % len(_MARKERS)]
    if series.kind == "scatter":
        size = 5 if len(x) <= 40 else 3
        return axes.plot(*pair, color=colour, marker=marker, linestyle="", markersize=size)[0]
    if series.kind == "line":
        step = max(len(x) // 6, 1)
        return axes.plot(
            *pair,
            color=colour,
            linestyle=_PATTERNS[style % len(_PATTERNS)],
            linewidth=0.6 if series.muted else 1 if crowded else 1.5,
            marker=marker if (crowded and not series.muted) or len(x) == 1 else "",
            markersize=3.5,
            markevery=(style * 7 % step, step),
        )[0]
    if series.kind == "interval":
        lines = axes.hlines if horizontal else axes.vlines
        return lines(x, y, upper, color=colour, linewidth=1.3)
    between = axes.fill_betweenx if horizontal else axes.fill_between
    if series.kind == "band":
        return between(x, y, upper, color=colour, alpha=0.2, linewidth=0)
    # Paler than the lines, so that hatches and lines drawn over them show.
    strength = 0.25 if series.kind == "bar" or series.muted else 0.6
    fill: dict[str, Any] = {
        "facecolor": tuple(1 - strength * (1 - part) for part in to_rgb(colour)),
        "edgecolor": layout.PALE if series.muted else "#333333",
        "linewidth": 0.4 if len(x) <= 200 else 0,
        "hatch": _HATCHES[style % len(_HATCHES)],
    }
    if series.kind == "area":
        between(x, y, upper, **fill)
    else:
        (axes.barh if horizontal else axes.bar)(x, y, series.width, **fill)
    return Patch(**fill)


def _scales(axes: "Axes", figure: Figure, ticks: dict[float, str], slant: bool) -> None:
    x, y = (axes.yaxis, axes.xaxis) if figure.horizontal else (axes.xaxis, axes.yaxis)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=_FONT - 1 if len(figure.panels) == 1 else _FONT - 2)
    if not ticks and len(figure.panels) > 2:  # the default ticks would run together
        axes.locator_params(axis="x", nbins=4)
    if ticks:
        turn: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        x.set_ticks(list(ticks), list(ticks.values()), **_PLAIN, **(turn if slant else {}))
    if figure.horizontal:
        if len(ticks) > 20:
            axes.tick_params(axis="y", labelsize=_FONT - 2)
        if ticks:
            axes.set_ymargin(0.6 / max(len(ticks), 3))
            x.grid(color="#E8E8E8", linewidth=0.5)
            axes.set_axisbelow(True)
        axes.yaxis.set_inverted(True)
    if figure.xrange:
        axes.set_ylim(*figure.xrange[::-1]) if figure.horizontal else axes.set_xlim(*figure.xrange)
    if figure.yrange:
        (axes.set_xlim if figure.horizontal else axes.set_ylim)(*figure.yrange)
    if figure.hide_yticks:
        y.set_ticks([])


def check_targets(names: Collection[str], path: PathLike, replace: bool = False) -> list[Path]:
    """The files that `save` would write. Before the names are known, pass none: that checks the
    suffix and the folder."""
    target = check_suffix(path, (".png", ".svg", ".pdf"))
    if not names:
        check_writable(target, replace=True)
    paths = [target.with_stem(f"{target.stem}_{name}") for name in names]
    paths = [target] if len(paths) == 1 else paths
    for each in paths:
        check_writable(each, replace)
    return paths


def save(figures: Mapping[str, Figure], path: PathLike, replace: bool = False) -> list[Path]:
    """Write one figure to `path`, or several to stem_NAME.suffix: all of them or none."""
    paths = check_targets(figures, path, replace)
    with drafts(paths) as files:
        for figure, file in zip(figures.values(), files, strict=True):
            draw(figure).savefig(file, dpi=300, format=Path(path).suffix[1:].lower())
    return paths
