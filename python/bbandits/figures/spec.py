"""A neutral description of a figure, which twoway and matplotlib both draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bbandits.arrays import Floats

MOST_NAMED = 5  # series that a reader can still tell apart in grey


@dataclass(frozen=True, eq=False)
class Series:
    """Points with one look. A band or an interval runs from `y` to `upper`.

    Series with the same `style` share a colour, line pattern and marker; None is a neutral
    grey. An area is an opaque band, for stacked shares. NaN points are left out.
    """

    kind: Literal["line", "scatter", "bar", "band", "area", "interval"]
    x: Floats
    y: Floats
    upper: Floats | None = None
    label: str = ""  # the legend lists the labelled series, each label once
    style: int | None = 0
    width: float = 0.8  # of a bar, in units of x
    point_labels: Sequence[str] = ()  # of a scatter: text beside each point, "" for none
    muted: bool = False  # pale grey whatever its style, and behind the others
    # For each point, the style whose colour it takes: that of its arm. The key is then grey.
    colours: Sequence[int | None] = ()

    @property
    def colour(self) -> int | None:
        """Of a series as it is drawn, whose points all have one."""
        return self.colours[0] if self.colours else self.style


@dataclass(frozen=True, eq=False)
class ReferenceLine:
    """A dashed line across a panel."""

    axis: Literal["x", "y"]
    at: float
    style: int | None = None


@dataclass(frozen=True, eq=False)
class Panel:
    series: Sequence[Series]
    title: str = ""
    reference_lines: Sequence[ReferenceLine] = ()


@dataclass(frozen=True, eq=False)
class Figure:
    """Panels in a grid with one legend. All text is plain, and is shown as typed."""

    panels: Sequence[Panel]
    title: str = ""
    xtitle: str = ""
    ytitle: str = ""
    note: str = ""
    xticks: Mapping[float, str] | None = None  # named positions, such as arms or batches
    xrange: tuple[float, float] | None = None  # must hold the data
    yrange: tuple[float, float] | None = None
    hide_yticks: bool = False
    horizontal: bool = False  # x runs down the side, first at the top: for many or long names
    columns: int | None = None  # of panels; by default near a square
    share_x: bool = True
    share_y: bool = False


def leaders(scores: Floats) -> list[int]:
    """The positions of the series to name, in their own order: all if they are few, or else
    those with the highest scores."""
    if len(scores) <= MOST_NAMED + 3:  # greying only two or three would hide more than it helps
        return list(range(len(scores)))
    return sorted(np.argsort(-np.asarray(scores), kind="stable")[:MOST_NAMED].tolist())


def standing(*scores: Floats) -> Floats:
    """One score for all of a result's figures, so that an arm has one colour in them: minus its
    best rank by any of `scores`. Arms that tie share their worst rank."""
    known = [np.nan_to_num(each, nan=-np.inf) for each in scores]
    return -np.min([len(x) - np.searchsorted(np.sort(x), x) for x in known], axis=0) * 1.0


def styles(scores: Floats) -> list[int | None]:
    """Each series' style: the leaders take the first ones, and the rest have none."""
    named = {k: style for style, k in enumerate(leaders(scores))}
    return [named.get(k) for k in range(len(scores))]


def highlighted(series: Sequence[Series], scores: Floats, others: str = "arms") -> list[Series]:
    """One series for each arm, or the like. The leaders keep their labels and take the first
    styles; the rest are muted, and share one key, such as "27 other arms"."""
    own = styles(scores)
    label = f"{own.count(None):,} other {others}"
    return [
        replace(each, label=label, muted=True) if style is None else replace(each, style=style)
        for each, style in zip(series, own, strict=True)
    ]
