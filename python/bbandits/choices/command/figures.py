"""The figures of a fit and of a recovery study."""

from collections.abc import Sequence

import numpy as np

from bbandits.arrays import Bools, Floats
from bbandits.choices import Parameter
from bbandits.choices.data import NONE, Trials
from bbandits.figures.spec import Figure, Panel, Series
from bbandits.text import number

_MOST_STEPS = 100  # A learning curve has at most so many points.
_MOST_DOTS = 2000
_BINS = 20


def learning_curve(trials: Trials, shares: Floats) -> Figure:
    """How often the best stimulus on offer was chosen, and how often the model expected that."""
    in_blocks = trials.new_block.any()
    trials = trials.blocks_as_people()
    best, made = _best_on_offer(trials), trials.choice != NONE
    step = trials.step[made]
    width = step.max() // _MOST_STEPS + 1
    counts = np.bincount(step // width)

    def mean(values: Floats) -> Floats:
        return np.bincount(step // width, values)[counts > 0] / counts[counts > 0]

    x = mean(step + 1)
    observed, predicted = mean(trials.at_choice(best)[made]), mean((shares * best).sum(0)[made])
    series = [
        Series("scatter", x, observed, label="Observed", style=0),
        Series("line", x, predicted, label="Predicted", style=1),
    ]
    where = "in that block" if in_blocks else "over all trials"
    return Figure(
        [Panel(series)],
        xtitle="Trial within the block" if in_blocks else "Trial",
        ytitle="Share choosing the best on offer",
        note=f"The best is the stimulus that paid the person most on average {where}.",
        yrange=(0, 1),
    )


def _best_on_offer(trials: Trials) -> Bools:
    """As positions x rows. It is found for each person, since designs often swap the stimuli."""
    best = np.zeros(trials.offered.shape, bool)
    for people in trials.groups():
        cohort = trials.cohort(people)
        cells = cohort.offered + trials.stimuli * np.arange(cohort.people)
        paid = ~np.isnan(cohort.reward)
        chosen = np.take_along_axis(cells, cohort.choice[:, None], axis=1)[:, 0][paid]
        size = trials.stimuli * cohort.people
        counts = np.bincount(chosen, minlength=size)
        totals = np.bincount(chosen, cohort.reward[paid], size)
        means = np.where(counts > 0, totals / np.maximum(counts, 1), -np.inf)
        scores = np.where(cohort.offered == NONE, -np.inf, means[cells]).swapaxes(0, 1)
        best[:, cohort.rows[cohort.real]] = (scores == scores.max(axis=0))[:, cohort.real]
    return best


def estimates(parameters: Sequence[Parameter], values: Floats) -> Figure:
    panels = []
    for parameter, row in zip(parameters, values, strict=True):
        counts, edges = np.histogram(row[~np.isnan(row)], _BINS, _span(parameter, row))
        width = edges[1] - edges[0]
        bars = Series("bar", edges[:-1] + width / 2, counts, width=0.9 * width)
        panels.append(Panel([bars], parameter.name))
    note = "Unidentified estimates are left out." if np.isnan(values).any() else ""
    return Figure(panels, xtitle="Estimate", ytitle="People", note=note, share_x=False)


def recovery(
    parameters: Sequence[Parameter], truths: Floats, found: Floats, correlations: Floats
) -> Figure:
    panels = []
    shown = slice(None, None, (truths.shape[1] - 1) // _MOST_DOTS + 1)
    for parameter, truth, estimate, r in zip(parameters, truths, found, correlations, strict=True):
        ends = np.array(_span(parameter, np.append(truth, estimate)), float)
        series = [
            Series("scatter", truth[shown], estimate[shown]),
            Series("line", ends, ends, style=None),
        ]
        title = parameter.name + ("" if np.isnan(r) else f" (r = {number(r, 2)})")
        panels.append(Panel(series, title))
    note = f"One person in {shown.step} is shown." if shown.step > 1 else ""
    columns = min(len(panels), 3)  # Side by side, each panel is nearly square.
    return Figure(
        panels, xtitle="True", ytitle="Recovered", note=note, columns=columns, share_x=False
    )


def _span(parameter: Parameter, values: Floats) -> tuple[float, float]:
    """The bounds, unless the values fill so little of them that nothing would show."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if 0 < high - low < (parameter.high - parameter.low) / 2:
        return low, high
    return parameter.low, parameter.high
