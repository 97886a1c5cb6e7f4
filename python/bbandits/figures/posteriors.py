"""Each arm's Beta posterior, at chosen points of an experiment."""

from collections.abc import Mapping, Sequence

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import InputError
from bbandits.figures.spec import Figure, Panel, ReferenceLine, Series, highlighted, leaders

MOST_PANELS = 12
_TAIL = 0.001  # the probability that a curve may leave out on each side
_MOST_SQUEEZED = 4  # the width of a shared axis, over that which the narrowest panel needs


def batches_to_plot(batches: int, chosen: Sequence[int] | None = None) -> list[int]:
    """Positions from 0: those chosen, or else evenly spaced ones."""
    if chosen is None:
        return np.linspace(0, batches - 1, min(batches, MOST_PANELS)).round().astype(int).tolist()
    if max(chosen) >= batches:
        raise InputError(f"plot_batches() must be from 0 to {batches - 1}: batches count from 0")
    return sorted(set(chosen))


def posterior_figure(
    parameters: Mapping[str, tuple[Floats, Floats]],
    arms: Sequence[str],
    stacked: bool,
    truths: Sequence[Floats] | None = None,
    scores: Floats | None = None,
) -> Figure:
    """A panel for each title in `parameters`, which holds every arm's two Beta parameters. Of
    many arms, those with the highest `scores` are named: by default, those with the most units."""
    posteriors = np.array(list(parameters.values()))
    spans = _spans(posteriors, truths)
    whole = spans[:, 0].min(), spans[:, 1].max()
    # One axis shows how the posteriors narrow, unless it would squeeze some into a spike.
    share_x = bool(whole[1] - whole[0] <= _MOST_SQUEEZED * np.diff(spans).min())
    scores = posteriors[-1].sum(axis=0) if scores is None else scores
    named = leaders(scores)
    panels = []
    for position, (title, (alpha, beta)) in enumerate(parameters.items()):
        curves = []
        for k, arm in enumerate(arms):
            x, density = _beta_curve(alpha[k], beta[k], *(whole if share_x else spans[position]))
            y = len(arms) - 1 - k + 0.85 * density / density.max() if stacked else density
            curves.append(Series("line", x, y, label=arm))
        series, lines = highlighted(curves, scores), []
        if truths is not None and stacked:
            for row, truth in enumerate(truths[position][::-1]):
                heights = np.array([row, row + 0.85])
                series.append(Series("line", np.full(2, truth), heights, style=None))
        elif truths is not None:
            lines = [ReferenceLine("x", float(truths[position][k]), series[k].style) for k in named]
        panels.append(Panel(series, title, lines))
    return Figure(
        panels,
        xtitle="Success rate",
        ytitle="Posterior density",
        note="" if truths is None else "Vertical lines mark the true rates.",
        hide_yticks=True,
        columns=3 if len(panels) > 9 else None,  # more would not fit a journal's column
        share_x=share_x,
    )


def _spans(posteriors: Floats, truths: Sequence[Floats] | None) -> Floats:
    """For each panel, the lowest and highest rate to show.

    A flat posterior, of an arm that has no outcome yet, looks the same over any range. So it has
    no say, and a panel that holds no other takes the range of all the panels.
    """
    from scipy import special

    alpha, beta = posteriors[:, 0], posteriors[:, 1]
    flat = (alpha == 1) & (beta == 1)
    if flat.all():
        return np.tile([0.0, 1.0], (len(posteriors), 1))
    low = np.where(flat, np.inf, special.betaincinv(alpha, beta, _TAIL)).min(axis=1)
    high = np.where(flat, -np.inf, special.betaincinv(alpha, beta, 1 - _TAIL)).max(axis=1)
    empty = flat.all(axis=1)
    low[empty], high[empty] = low.min(), high.max()
    if truths is not None:
        low, high = np.minimum(low, np.min(truths, 1)), np.maximum(high, np.max(truths, 1))
    return np.column_stack([low, high])


def _beta_curve(a: float, b: float, low: float, high: float) -> tuple[Floats, Floats]:
    from scipy import special

    # An even grid alone would step over a narrow peak.
    mean = a / (a + b)
    peak = mean + np.sqrt(mean * (1 - mean) / (a + b + 1)) * np.linspace(-5, 5, 81)
    # A density can be infinite at 0 and 1, so the curve stops just short of them.
    margin = 0.002 * (high - low)
    low, high = max(low, margin), min(high, 1 - margin)
    x = np.union1d(np.linspace(low, high, 41), peak[(peak > low) & (peak < high)])
    return x, np.exp((a - 1) * np.log(x) + (b - 1) * np.log1p(-x) - special.betaln(a, b))
