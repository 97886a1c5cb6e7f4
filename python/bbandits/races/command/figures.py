"""The figures of a race: its curves, and the parameter study."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from bbandits.errors import InputError
from bbandits.figures.spec import Figure, Panel, ReferenceLine, Series
from bbandits.races.entrants import Entrant
from bbandits.races.run import Race
from bbandits.races.tally import MEASURES, REWARD, Scores

# Each figure's measure, and the title of its y axis.
CURVES = {
    "Reward": ("reward", "Mean reward"),
    "Optimal": ("optimal", "Share of optimal pulls"),
    "Regret": ("regret", "Cumulative regret"),
    "LogRegret": ("regret", "Cumulative regret"),
}
STUDY = "Study"
_LOG_POINTS = 500


def figures_to_draw(entrants: Sequence[Entrant], wanted: Sequence[str] | None) -> list[str]:
    swept = any(entrant.sweep for entrant in entrants)
    if STUDY.lower() in (wanted or ()) and not swept:
        raise InputError("plot(study) needs a list in a setting, as in greedy(eps(0.01 0.1 0.3))")
    names = [*CURVES, STUDY] if swept else list(CURVES)
    return [name for name in names if wanted is None or name.lower() in wanted]


def race_figure(name: str, race: Race, scores: Scores, level: float) -> Figure:
    margin = NormalDist().inv_cdf(0.5 + level / 200) * scores.se
    note = f"{race.testbed.describe()}. {race.describe()}."
    if race.runs > 1:
        note += f" The bands are pointwise {level:g}% confidence intervals."
    limits = np.array([scores.mean, scores.mean - margin, scores.mean + margin])
    return _study(race, limits, note) if name == STUDY else _curves(name, race, limits, note)


def _curves(name: str, race: Race, limits: np.ndarray, note: str) -> Figure:
    measure, ytitle = CURVES[name]
    testbed, logged = race.testbed, name == "LogRegret"
    steps = np.arange(1, testbed.steps + 1)
    if logged:
        steps = np.unique(np.geomspace(1, testbed.steps, _LOG_POINTS).round().astype(int))
    scale = np.log if logged else np.asarray
    x, shown = scale(steps), limits[:, :, MEASURES.index(measure), steps - 1]
    if measure != "regret":
        firsts = _stretches(testbed.steps, testbed.shuffle_at if testbed.name == "shuffle" else 0)
        widths = np.diff(firsts, append=testbed.steps)
        x, shown = (np.add.reduceat(y, firsts, axis=-1) / widths for y in (x, shown))
        if widths.max() > 1:
            note += f" Each point averages up to {widths.max():,} steps."
    mean, low, high = shown.clip(0, 1) if measure == "optimal" else shown
    series = [Series("band", x, low[i], high[i], style=i) for i in range(len(mean))]
    series += [
        Series("line", x, mean[i], label=entrant.label, style=i)
        for i, entrant in enumerate(race.entrants)
    ]
    rules = (
        [ReferenceLine("x", float(scale(testbed.shuffle_at)))] if testbed.name == "shuffle" else []
    )
    return Figure(
        [Panel(series, reference_lines=rules)],
        xtitle="ln(step)" if logged else "Step",
        ytitle=ytitle,
        note=note,
        yrange=(0, 1) if measure == "optimal" else None,
    )


def _stretches(steps: int, change: int) -> list[int]:
    """Where the stretches begin that a noisy curve is averaged over, so that its dashes show.

    They are single steps at the start and after the change, where the curves turn quickly.
    """
    firsts, step = [], 0
    for origin, end in ((0, change), (change, steps)):
        while step < end:
            firsts.append(step)
            step = min(end, step + max(1, min((step - origin) // 8, steps // 50)))
    return firsts


def _study(race: Race, limits: np.ndarray, note: str) -> Figure:
    """Draw a line for each list of values, and a horizontal one for each other agent."""
    values = [entrant.sweep.value for entrant in race.entrants if entrant.sweep]
    logged = min(values) > 0 and max(values) >= 4 * min(values)
    lines: dict[str, list[tuple[float, ...]]] = {}
    for index, entrant in enumerate(race.entrants):
        overall = limits[:, index, REWARD, race.testbed.steps]
        if entrant.sweep:
            lines.setdefault(entrant.sweep.line, []).append((entrant.sweep.value, *overall))
        else:
            lines[entrant.label] = [(min(values), *overall), (max(values), *overall)]
    series = []
    for style, (label, points) in enumerate(lines.items()):
        value, mean, low, high = np.array(sorted(points)).T
        x = np.log2(value) if logged else value
        series.append(Series("line", x, mean, label=label, style=style))
        series.append(Series("interval", x, low, high, style=style))
    return Figure(
        [Panel(series)],
        xtitle="Value of the setting (log scale)" if logged else "Value of the setting",
        ytitle=f"Mean reward over {race.testbed.steps:,} steps",
        note=note,
        xticks=_doublings(min(values), max(values)) if logged else None,
    )


def _doublings(low: float, high: float) -> dict[float, str]:
    powers = range(math.floor(math.log2(low)), math.ceil(math.log2(high)) + 1)
    return {power: f"1/{2**-power}" if power < 0 else str(2**power) for power in powers}
