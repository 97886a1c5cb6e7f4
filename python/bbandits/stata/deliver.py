"""Hands a finished result to Stata: its table, its report, its stored results and its graphs."""

from collections.abc import Mapping, Sequence

from bbandits.result import Result, Stored
from bbandits.stata import estimates, graphs
from bbandits.stata.console import show
from bbandits.stata.outputs import Output


def deliver(
    result: Result,
    command: str,
    outputs: Sequence[Output] = (),
    graph_options: str | Mapping[str, str] = "",
    more: Mapping[str, Stored] | None = None,
) -> None:
    """The results come before the graphs, unless those run the user's own code: that may fail,
    and an error must change nothing. `more` holds stored results that only Stata has."""
    stored, figures = {**result.stored(), **(more or {})}, result.figures()
    typed = graph_options if isinstance(graph_options, str) else any(graph_options.values())
    if typed:
        graphs.draw(figures, graph_options)
    notes = [output.write(result) for output in outputs]
    report = result.report()
    show("\n".join([report, *filter(None, notes)]))
    estimates.leave(stored, command, report)
    if not typed:
        graphs.draw(figures, "")
