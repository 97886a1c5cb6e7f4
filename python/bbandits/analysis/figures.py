"""The parts from which an analysis's graphs are made."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bbandits.analysis.families import Family
from bbandits.analysis.inquiry import Inquiry
from bbandits.arrays import Floats
from bbandits.figures.spec import Figure, Panel, ReferenceLine, Series, highlighted, styles
from bbandits.inference.inversion import Inference
from bbandits.model.sample import Sample

Span = tuple[Floats, Floats, Floats]  # points, with their lower and upper limits


def legend_names(sample: Sample) -> list[str]:
    """For legends, in which a bare number would puzzle and equal labels would merge."""
    arms = sample.arms
    names = [label or f"Arm {name}" for label, name in zip(arms.labels, arms.names, strict=True)]
    if len(set(names)) == len(names):
        return names
    return [f"{code:g}: {name}" for code, name in zip(arms.codes, names, strict=True)]


def by_name(names: Sequence[str], panels: list[Panel], ytitle: str, note: str = "") -> Figure:
    return Figure(
        panels,
        xtitle="Arm",
        ytitle=ytitle,
        note=note,
        xticks=dict(enumerate(names)),
        xrange=(-0.6, len(names) - 0.4),
        horizontal=len(names) * (max(map(len, names)) + 2) > 48,
    )


def over_time(sample: Sample, ytitle: str) -> Figure:
    """The batches that have outcomes stand one apart."""
    names = sample.batches.names
    return Figure(
        (),
        xtitle="Batch",
        ytitle=ytitle,
        note="Batches stand in the order of their first row." if sample.batches.doubt else "",
        xticks={float(x): names[t] for x, t in enumerate(np.flatnonzero(sample.sizes))},
    )


def contrast_figure(inquiry: Inquiry, family: Family, methods: dict[str, Inference]) -> Figure:
    """Subgroups stand side by side, as methods do."""
    spans = {label: (x.estimate, x.lower, x.upper) for label, x in methods.items()}
    if family.subgroups:
        (parts,) = spans.values()
        by_group = np.reshape(parts, (3, len(family.subgroups), -1)).swapaxes(0, 1)
        spans = {
            name: (x[0], x[1], x[2]) for name, x in zip(family.subgroups, by_group, strict=True)
        }
    line = ReferenceLine("y", inquiry.options.test_value)
    note = f"{' and '.join(methods)}, with {inquiry.options.level:g}% intervals."
    if family.reference is not None:
        note += f" Reference: {legend_names(inquiry.sample)[family.reference]}."
    panel = Panel(intervals(spans, contrast_colours(inquiry, family)), reference_lines=[line])
    figure = by_name(family.names, [panel], family.estimand, note)
    return replace(figure, xtitle=family.heading)


def arm_colours(inquiry: Inquiry) -> list[int | None]:
    """Each arm's style, which is the same in every figure. Of many arms, most are grey."""
    return styles(inquiry.standing)


def contrast_colours(inquiry: Inquiry, family: Family) -> list[int | None]:
    """A comparison with the reference takes its arm's colour, and any other is grey."""
    if family.reference is None:
        return [None] * len(family.names)
    return [style for k, style in enumerate(arm_colours(inquiry)) if k != family.reference]


def intervals(spans: dict[str, Span], colours: Sequence[int | None]) -> list[Series]:
    """Side by side at each position, with a marker for each set. A single set needs no legend."""
    series = []
    for style, (label, (point, lower, upper)) in enumerate(spans.items()):
        x = np.arange(len(point)) + (style - (len(spans) - 1) / 2) * 0.7 / len(spans)
        key = label if len(spans) > 1 else ""
        series.append(Series("interval", x, lower, upper, style=style, colours=colours))
        series.append(Series("scatter", x, point, label=key, style=style, colours=colours))
    return series


def lines(values: Floats, arms: Sequence[str], scores: Floats, x: Floats | None = None) -> Panel:
    """`values` is batches x arms. Of many arms, those with the highest scores are named."""
    x = np.arange(len(values), dtype=float) if x is None else x
    lines = [
        Series("line" if len(x) > 1 else "scatter", x, values[:, k], label=arm)
        for k, arm in enumerate(arms)
    ]
    return Panel(highlighted(lines, scores))
