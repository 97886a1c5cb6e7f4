"""An arm has one colour in all the figures of an analysis, and its label wherever it has one."""

import numpy as np
import pytest

import bbandits
from bbandits.figures import layout


def colours_by_name(figure):
    """As drawn: by a panel's title, the legend's labels, or else the names along the axis."""
    found = {}
    for panel, series in ((x, y) for x in figure.panels for y in layout.back_to_front(x)):
        colour = None if series.muted else series.colour
        if panel.title.startswith("letter") and series.kind == "scatter":
            found.setdefault(panel.title, set()).add(colour)
        elif series.kind in ("line", "area") and series.label.startswith("letter"):
            found.setdefault(series.label, set()).add(colour)
        elif series.kind in ("bar", "scatter", "interval") and figure.xtitle != "Batch":
            for x in series.x[np.isfinite(series.x)]:
                found.setdefault(figure.xticks[round(x)], set()).add(colour)
    return found


@pytest.mark.parametrize("arms", [3, 12])
def test_one_colour_for_each_arm(arms):
    means = np.linspace(0.2, 0.7, arms)[np.random.default_rng(1).permutation(arms)]
    run = bbandits.sim(means, policy="uniform", distribution="bernoulli", size=240, batch=4, seed=1)
    data = run.to_frame()
    data["chosen_arm"] = data.chosen_arm.map("letter {:02}".format)
    result = bbandits.analyze(data, base="letter 01", plot_thompson=True)
    by_figure = {name: colours_by_name(figure) for name, figure in result.figures().items()}
    colours = by_figure["Means"]
    assert len(by_figure) == 11 and len(colours) == arms
    for name, own in by_figure.items():
        assert len(own) >= 2 and own == {arm: colours[arm] for arm in own}, name
    named = [colour for (colour,) in colours.values() if colour is not None]
    assert len(set(named)) == len(named) == min(arms, 5)
    assert colours[f"letter {result['prob_best'].argmax():02}"] != {None}


def test_a_contrast_that_is_no_arm_has_no_arms_colour():
    data = bbandits.sim([1, 2, 3], policy="uniform", batch=2, seed=1).to_frame()
    figure = bbandits.analyze(data, pairwise=True).figures()["Estimates"]
    assert list(colours_by_name(figure).values()) == [{None}] * 3
