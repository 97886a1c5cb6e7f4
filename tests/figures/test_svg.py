"""Figures for web pages."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx

import bbandits
from bbandits.figures.spec import Figure, Panel, ReferenceLine, Series
from bbandits.figures.svg import svg

X = np.array([0.0, 1.0, 2.0])
TEXT = '<script>"a" & b</script>'


def drawn(figure):
    root = ElementTree.fromstring(svg(figure))
    assert {each.tag for each in root} <= {"path", "text"}
    return root


def points(path):
    return np.array(re.findall(r"[ML]([\d.]+) ([\d.]+)", path.get("d")), float).reshape(-1, 2)


@pytest.mark.parametrize("horizontal", [False, True])
@pytest.mark.parametrize("panels", [1, 5])
def test_every_kind_of_series_is_drawn_and_text_stays_text(horizontal, panels):
    kinds = ("line", "scatter", "bar", "band", "area", "interval")
    series = [Series(kind, X, X, X + 1, f"{TEXT} {kind}", k) for k, kind in enumerate(kinds)]
    series.append(Series("scatter", X, X * np.nan, point_labels=[TEXT] * 3))
    panel = Panel(series, TEXT, [ReferenceLine("x", 1), ReferenceLine("y", 9)])
    root = drawn(Figure([panel] * panels, *[TEXT] * 4, xticks={0: TEXT}, horizontal=horizontal))
    texts = [each.text for each in root.iter("text")]
    assert texts.count(TEXT) >= 4 + panels and all(f"{TEXT} {kind}" in texts for kind in kinds)
    size = np.array(root.get("viewBox").split()[2:], float)
    assert all((points(path) <= size).all() for path in root.iter("path"))


@pytest.mark.parametrize("horizontal", [False, True])
def test_points_stand_level_with_the_labels_of_their_values(horizontal):
    figure = Figure([Panel([Series("line", X, np.array([10.0, 30, 20]))])], yrange=(0, 40))
    root = drawn(replace(figure, horizontal=horizontal))
    line = next(path for path in root.iter("path") if path.get("stroke") == "#004488")
    labels = {text.text: text for text in root.iter("text")}
    places = [float(labels[value].get("yx"[horizontal])) for value in ("10", "30", "20")]
    assert points(line)[:, 1 - horizontal] == approx(places, abs=4.1)
    assert (places[1] > places[0]) == horizontal


def test_the_figures_of_a_real_analysis():
    data = bbandits.sim(np.linspace(0.2, 0.4, 12), thompson=True, batch=4, seed=1).to_frame()
    for figure in bbandits.analyze(data, anytime=True, plot_thompson=True).figures().values():
        assert "nan" not in svg(figure) and len(drawn(figure)) > 10
