"""A figure as one twoway command and the data that it reads."""

from dataclasses import dataclass, replace

from bbandits.figures import layout
from bbandits.figures.spec import Figure
from bbandits.figures.stata_text import (
    HISTOGRAM,
    GraphOption,
    GraphOptions,
    by_option,
    parse_options,
    quoted,
    suboptions,
    take_by_options,
    with_suffix,
)
from bbandits.figures.twoway_plots import histogram_plot, twoway_plots
from bbandits.io.column import Column


@dataclass(frozen=True)
class Script:
    columns: list[Column]  # for a temporary frame
    command: str  # to run in that frame


def script(name: str, figure: Figure, user_options: str = "", suffix: str = "") -> Script:
    """The graph is called `name` unless the user names it. `suffix` extends the user's name()
    and saving(), for options that serve several graphs."""
    theirs = GraphOptions(with_suffix(option, suffix) for option in parse_options(user_options))
    if turned := theirs.take("HORizontal VERTical"):
        figure = replace(figure, horizontal=bool(turned[-1].among("HORizontal")))
    elif theirs.has(HISTOGRAM):  # which cannot label horizontal bars
        figure = replace(figure, horizontal=False)
    figure = layout.with_room_for_labels(figure)
    plots = (histogram_plot if theirs.has(HISTOGRAM) else twoway_plots)(figure, theirs)
    options = _axes(figure) + _surround(figure, plots.keys, theirs)
    if not theirs.has("NAme"):
        options.append(f"name({name}, replace)")
    return Script(plots.columns, " ".join([plots.command, *options, *map(str, theirs)]))


def _axes(figure: Figure) -> list[str]:
    x, y = "yx" if figure.horizontal else "xy"
    options = [f"{x}title({quoted(figure.xtitle, 60)})", f"{y}title({quoted(figure.ytitle, 60)})"]
    ticks, slant = layout.named_ticks(figure)
    if ticks:
        names = " ".join(f"{at:.15g} {quoted(name)}" for at, name in ticks.items())
        size = "vsmall" if len(ticks) > 20 else "small"
        options.append(f"{x}label({names}, angle({45 if slant else 0}) labsize({size}))")
    scale = ["reverse"] * figure.horizontal
    if figure.xrange:
        scale.append(f"range({figure.xrange[0]:.15g} {figure.xrange[1]:.15g})")
    if scale:
        options.append(f"{x}scale({' '.join(scale)})")
    if figure.yrange:
        options.append(f"{y}scale(range({figure.yrange[0]:.15g} {figure.yrange[1]:.15g}))")
    if figure.hide_yticks:
        options.append(f"{y}label(none)")
    else:
        # Stata's own labels would cover only the data, and not a fixed range.
        values = " ".join(f"{at:.12g}" for at in layout.round_values(figure.yrange))
        options.append(f"{y}label({values}, angle(0))")
    return options


def _surround(figure: Figure, keys: dict[str, int], theirs: GraphOptions) -> list[str]:
    """Titles, legend, size and panels. Takes from `theirs` what belongs inside by()."""
    rows, columns = layout.grid(figure)
    options, place, legend_rows = [], "off", 0.0
    if keys:
        many = len(keys) > 8
        across = layout.legend_columns(list(keys), 110 if many else 80)
        # The text goes in label(), not in order(), so that a user's label() can replace it.
        legend = [f"order({' '.join(map(str, keys.values()))})"]
        legend += [f"label({n} {quoted(layout.shortened(key))})" for key, n in keys.items()]
        if not suboptions(o for o in theirs if o.among("LEGend")).has("Rows Cols"):
            legend.append(f"cols({across})")
        size = "size(vsmall) symxsize(6) rowgap(0.3)" if many else "size(small) symxsize(8)"
        place, legend_rows = "position(6)", len(keys) / across
        options.append(f"legend({' '.join(legend)} {size} {place})")
    named = len(layout.named_ticks(figure)[0]) if figure.horizontal else 0
    height = min(max(4, rows * (1.2 + 0.12 * named), 0.15 * legend_rows + 3.5), 20)
    if height > 4 and not theirs.has("YSIZe"):
        options.append(f"ysize({height:.1f})")

    titles = [
        GraphOption("title", quoted(figure.title, 55)),
        GraphOption("note", quoted(figure.note, 90)),
    ]
    typed_inside = take_by_options(theirs)
    if len(figure.panels) <= 1:  # one text may serve several graphs, of which only some have panels
        titles += [GraphOption("subtitle", quoted(panel.title, 70)) for panel in figure.panels]
        options += [] if keys else ["legend(off)"]
        return options + [str(option) for option in titles if option.arguments != '""']

    x, y = "yx" if figure.horizontal else "xy"
    ours = GraphOptions([GraphOption("cols", str(columns)), *titles, GraphOption("legend", place)])
    if not figure.share_x:
        ours.append(GraphOption(f"{x}rescale"))
    if not figure.share_y and not figure.yrange:
        ours.append(GraphOption(f"{y}rescale"))
    return [*options, by_option(ours, typed_inside, theirs)]
