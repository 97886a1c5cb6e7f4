"""Choices that all renderers make alike: the points, colours, ticks and legend entries."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bbandits.arrays import Floats
from bbandits.figures.spec import Figure, Panel, Series

MAX_POINTS = 2000  # along a line: more than a printed figure resolves
MAX_KEYS = 60  # in a legend
MAX_LABEL = 56  # characters

# Outside Stata, whose schemes have their own. Dark and light alternate, so as to differ in grey.
_COLOURS = ("#004488", "#E69F00", "#117755", "#EE7788", "#552266", "#56B4E9", "#993311", "#AAAA44")
_GREY, PALE = "#555555", "#C4C4C4"

# Where a point's label may stand, in order of preference: the hour on a clock face, as Stata
# names it, and the direction across and up.
CLOCK = {3: (1, 0), 9: (-1, 0), 12: (0, 1), 6: (0, -1)}
CLOCK |= {1: (1, 1), 5: (1, -1), 11: (-1, 1), 7: (-1, -1)}
# The characters and lines of small text that fit across and up a figure with one panel.
_TEXT_ROOM = (66, 19)


def drawn(series: Series) -> Series:
    """The series without its missing points, and thinned if it is a very long line or band."""
    parts = [series.x, series.y, series.y if series.upper is None else series.upper]
    points = np.array(parts, dtype=float).reshape(3, -1)
    known = np.isfinite(points).all(axis=0)
    points = points[:, known]
    labels = [
        shortened(text) for text, kept in zip(series.point_labels, known, strict=False) if kept
    ]
    count = points.shape[1]
    if count > MAX_POINTS and series.kind == "line":
        # The extremes of each stretch, so that no peak is lost.
        stretches = np.array_split(np.arange(count), MAX_POINTS // 2 - 1)
        ends = [s[pick(points[1, s])] for s in stretches for pick in (np.argmin, np.argmax)]
        points = points[:, np.unique([0, *ends, count - 1])]
    elif count > MAX_POINTS and series.kind in ("band", "area"):
        # Evenly, so that stacked areas still meet.
        points = points[:, np.linspace(0, count - 1, MAX_POINTS).round().astype(int)]
    return replace(series, x=points[0], y=points[1], upper=points[2], point_labels=labels)


def back_to_front(panel: Panel) -> list[Series]:
    """The series as they are drawn, each in one colour."""
    ordered = sorted(panel.series, key=lambda series: not series.muted)
    return [drawn(part) for series in ordered for part in _by_colour(series)]


def _by_colour(series: Series) -> list[Series]:
    if not series.colours:
        return [series]
    colours = np.array(series.colours, object)
    # The grey part comes even where it has no points, if the legend needs its key.
    wanted = dict.fromkeys([*series.colours, *[None] * bool(series.label)])
    return [
        replace(
            series,
            x=np.where(colours == each, series.x, np.nan),
            label=series.label if each is None else "",
            colours=[each],
        )
        for each in wanted
    ]


def colour(style: int | None) -> str:
    return _GREY if style is None else _COLOURS[style % len(_COLOURS)]


def extent(panels: Sequence[Panel], axis: str, with_lines: bool = False) -> Floats:
    """The lowest and highest value of the series along an axis, and perhaps of reference lines."""
    lines = [x.at for panel in panels for x in panel.reference_lines if x.axis == axis]
    parts: list[Floats] = [np.array(lines * with_lines)]
    for series in (series for panel in panels for series in panel.series):
        if axis == "y":
            parts += [series.y, series.y if series.upper is None else series.upper]
            parts += [np.zeros(1)] if series.kind == "bar" else []
        else:
            half = 0 if series.kind in ("line", "band", "area") else series.width / 2
            parts += [np.subtract(series.x, half), np.add(series.x, half)]
    values = np.concatenate(parts)
    values = values[np.isfinite(values)]
    return np.array([values.min(), values.max()] if values.size else [0.0, 1.0])


def with_room_for_labels(figure: Figure) -> Figure:
    """Lengthen the x axis, so that the labels of the last points can stand to their right."""
    series = [drawn(s) for panel in figure.panels for s in panel.series if len(s.point_labels)]
    longest = max((len(text) for each in series for text in each.point_labels), default=0)
    if not longest or figure.xrange or figure.horizontal or not figure.share_x:
        return figure
    x = np.concatenate([drawn(each).x for panel in figure.panels for each in panel.series])
    width = np.ptp(x) or abs(x[0]) or 1.0
    share = min((longest + 2) * grid(figure)[1] / _TEXT_ROOM[0], 0.35)
    return replace(figure, xrange=(x.min() - 0.05 * width, x.max() + width * share / (1 - share)))


def label_hours(series: Sequence[Series], figure: Figure) -> list[list[int]]:
    """For each labelled point of a panel's drawn series, the side where its text covers least."""
    if not any(each.point_labels for each in series):
        return [[] for _ in series]
    paths = _in_characters(series, figure)
    room = np.divide(_TEXT_ROOM, grid(figure)[::-1])
    # Obstacles are boxes, as rows of a centre and a half size. A line counts as a row of dots.
    centres = np.vstack(
        [_along(p) if s.kind == "line" else p for s, p in zip(series, paths, strict=True)]
    )
    halves = np.broadcast_to([0.8, 0.4], centres.shape)
    directions = np.array(list(CLOCK.values()))
    hours: list[list[int]] = []
    for each, path in zip(series, paths, strict=True):
        hours.append([])
        for text, point in zip(each.point_labels, path, strict=False):
            half = np.array([len(text) / 2, 0.5])
            places = point + directions * (half + np.array([0.8, 0.35]))
            overlap = (half + halves - abs(places[:, None] - centres)).clip(
                0, 2 * np.minimum(half, halves)
            )
            outside = (abs(places - room / 2) + half - room / 2).clip(0) * 2 * half[::-1]
            best = int(np.argmin(overlap.prod(axis=2).sum(axis=1) + outside.sum(axis=1)))
            hours[-1].append(list(CLOCK)[best])
            centres, halves = np.vstack([centres, places[best]]), np.vstack([halves, half])
    return hours


def _in_characters(series: Sequence[Series], figure: Figure) -> list[Floats]:
    """Each series' points as they fall on the page, across and up from the panel's corner."""
    paths = [np.column_stack([each.x, each.y]) for each in series]
    every = np.vstack(paths)
    low, high = every.min(axis=0), every.max(axis=0)
    low, high = low - 0.05 * (high - low), high + 0.05 * (high - low)
    for axis, fixed in enumerate((figure.xrange, figure.yrange)):
        if fixed:
            low[axis], high[axis] = fixed
    shares = [(path - low) / np.where(high > low, high - low, 1) for path in paths]
    if figure.horizontal:
        shares = [np.column_stack([share[:, 1], 1 - share[:, 0]]) for share in shares]
    return [share * np.divide(_TEXT_ROOM, grid(figure)[::-1]) for share in shares]


def _along(path: Floats) -> Floats:
    if not len(path):
        return path
    steps, at = np.arange(len(path)), np.linspace(0, len(path) - 1, 40)
    return np.column_stack([np.interp(at, steps, coordinate) for coordinate in path.T])


def grid(figure: Figure) -> tuple[int, int]:
    """Rows and columns of panels."""
    count = max(len(figure.panels), 1)
    columns = min(figure.columns or math.ceil(count / math.ceil(math.sqrt(count))), count)
    return math.ceil(count / columns), columns


def shortened(label: str) -> str:
    """One line that keeps both ends of a very long label, where labels tend to differ."""
    label = " ".join(label.splitlines())
    half = MAX_LABEL // 2 - 2
    return label if len(label) <= MAX_LABEL else f"{label[:half]}...{label[-half:]}"


def named_ticks(figure: Figure) -> tuple[dict[float, str], bool]:
    """As many evenly spaced named ticks as fit, and whether their names must slant."""
    ticks = [(float(at), shortened(name)) for at, name in sorted((figure.xticks or {}).items())]
    if not ticks:
        return {}, False
    rows, columns = grid(figure)
    longest = max(len(name) for _, name in ticks)
    slant = not figure.horizontal and longest > 5 and len(ticks) * (longest + 2) > 56 / columns
    across = 16 if slant else 56 // (longest + 2)
    room = 60 // rows if figure.horizontal else across // columns
    return dict(ticks[:: int(round_up(max(len(ticks) / max(room, 2), 1)))]), slant


def round_up(step: float) -> float:
    """The next of 1, 2, 5, 10, 20, ..., or of their fractions."""
    unit = 10.0 ** math.floor(math.log10(step))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= step)


def round_values(span: tuple[float, float] | None, most: int = 7) -> Floats:
    """Evenly spaced ones within the span, for an axis."""
    if span is None or span[1] <= span[0]:
        return np.empty(0)
    step = round_up((span[1] - span[0]) / (most - 1))
    return step * np.arange(math.ceil(span[0] / step - 1e-9), math.floor(span[1] / step + 1e-9) + 1)


def legend_labels(figure: Figure) -> list[str]:
    """Each label once, or none if there are too many to tell apart."""
    series = [each for panel in figure.panels for each in panel.series if each.label]
    labels = dict.fromkeys(each.label for each in sorted(series, key=lambda each: each.muted))
    return list(labels) if len(labels) <= MAX_KEYS else []


def legend_columns(labels: list[str], characters: int) -> int:
    """The fewest columns that give the fewest rows, in a legend so many characters wide."""
    most = max(characters // (max(len(shortened(label)) for label in labels) + 8), 1)
    return math.ceil(len(labels) / math.ceil(len(labels) / most))
