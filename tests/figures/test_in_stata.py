"""The stand-in for Stata refuses options and variables that twoway would not know."""

import re

import numpy as np
import pytest

from bbandits.figures.spec import Figure, Panel, ReferenceLine, Series
from bbandits.figures.twoway import script
from bbandits.io.values import to_frame
from bbandits.testing import Stata, StataError, Unsupported
from bbandits.testing.session import COMMANDS

X = np.array([0.0, 1.0, 2.0])
TEXT = '50% "off" `now\' $5 {b} (a, b'


@pytest.mark.parametrize("horizontal", [False, True])
@pytest.mark.parametrize("panels", [1, 3])
@pytest.mark.parametrize("options", ["", 'title("Mine") legend(off) name(mine)'])
def test_every_kind_of_series_is_accepted(panels, horizontal, options):
    kinds = ("line", "scatter", "bar", "band", "area", "interval")
    series = [
        Series(kind, X, X, X + 1, f"{TEXT} {kind} {style}", style)
        for kind in kinds
        for style in (None, 0, 17)
    ]
    figure = Figure(
        [Panel(series, TEXT, [ReferenceLine("x", 1), ReferenceLine("y", 0, style=2)])] * panels,
        *[TEXT] * 4,
        xticks={0: TEXT, 1: "b"},
        yrange=(0, 3) if horizontal else None,
        hide_yticks=panels > 1,
        horizontal=horizontal,
        share_x=False,
    )
    drawing = script("G", figure, options)
    with Stata() as stata:
        stata.use(to_frame(drawing.columns))
        stata.run(drawing.command)
        assert stata.graphs == {"mine" if options else "G": drawing.command}


def test_labelled_points_and_muted_series_are_accepted(stata):
    series = [Series("scatter", X, X, point_labels=[TEXT, "", "c"])]
    series += [Series(kind, X, X, X + 1, "Rest", muted=True) for kind in ("line", "area", "bar")]
    drawing = script("G", Figure([Panel(series)]))
    stata.use(to_frame(drawing.columns))
    stata.run(drawing.command)
    assert "mlabel(text)" in stata.graphs["G"]


@pytest.mark.parametrize(
    ("option", "typed", "graph"),
    [
        ("histoptions", "color(red)", "ShareArmSelected"),
        ("histoptions", "fc(red%50) lwidth(none) lalign(center) barwidth(.5)", "ShareArmSelected"),
        ("histoptions", "gap(30) color(red)", "ShareArmSelected"),
        ("histoptions", "addlabels addlabopts(mlabsize(small))", "ShareArmSelected"),
        ("histoptions", "start(0) width(1) normal normopts(lcolor(red))", "ShareArmSelected"),
        ("histoptions", "addplot(function y = .5)", "ShareArmSelected"),
        ("twoptions_bols", "msymbol(D) mcolor(red)", "BOLS"),
        ("twoptions_bols", "|| function y = .1, range(0 1)", "BOLS"),
        ("twoptions_sharebybatch", "lwidth(thick)", "ShareByBatch"),
        ("plot_thompson twoptions_thompson", "graphregion(color(white))", "Posteriors"),
    ],
)
def test_options_that_the_ssc_package_took(stata, option, typed, graph):
    stata.run("bbandits_sim .2 .4, thompson batch(3)")
    stata.run(f"bbandits reward chosen_arm batch, {option}({typed})")
    assert typed in stata.graphs[graph]


def test_bars_turn_on_request_and_a_graph_of_results_cannot_be_split(stata):
    stata.run("bbandits_sim .2 .4, batch(3)")
    stata.run("bbandits reward chosen_arm batch, histoptions(horizontal)")
    assert "horizontal)" in stata.graphs["ShareArmSelected"]
    with pytest.raises(StataError, match="once for each group"):
        stata.run("bbandits reward chosen_arm batch, histoptions(by(batch))")


@pytest.fixture
def refusing_bars(monkeypatch):
    """A Stata that gives a return code for every graph with bars."""

    def refusing(rc):
        draw = COMMANDS["twoway"]

        def twoway(session, text):
            if "(bar " in text:
                raise StataError(rc, "no bars here")
            draw(session, text)

        monkeypatch.setitem(COMMANDS, "twoway", twoway)

    return refusing


ANALYSIS = "bbandits_sim .2 .4, batch(3)\nbbandits reward chosen_arm batch, "


@pytest.mark.parametrize("options", ["", "histoptions(color(red))", "twoptions_ols(title(x))"])
def test_a_graph_that_stata_refuses_costs_only_a_note(refusing_bars, options):
    refusing_bars(198)
    with Stata() as stata:
        stata.run(ANALYSIS + options)
        assert stata.e["cmd"] == "bbandits" and "OLS" in stata.graphs
        assert re.search("note: Stata could not draw .*ShareArmSelected", stata.output)
        assert options or stata.output.index("Differences") < stata.output.index("no bars here")
        assert list(stata.frames) == ["default"]


def test_break_during_the_graphs_keeps_the_results(refusing_bars, stata):
    refusing_bars(1)
    stata.run(ANALYSIS)
    assert stata.e["cmd"] == "bbandits" and "Break stopped the graphs" in stata.output


def test_so_does_a_stata_without_a_frame_to_draw_in():
    with Stata() as stata:
        stata.run("forvalues i = 1/99 {\nframe create f`i'\n}")
        stata.run("bbandits_sim 1 2, monte_carlo n(20)")
        assert len(stata.data) == 20 and "could not draw" in stata.output


def test_the_stand_in_reports_what_it_does_not_know_even_where_python_catches_it(stata):
    with pytest.raises(Unsupported):
        stata.run("bbandits_sim 1 2, monte_carlo n(20) twoptions(|| lowess y x)")
