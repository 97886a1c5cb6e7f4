"""Draws figures with twoway. Only a fault in the user's own graph options can fail a command."""

from collections.abc import Mapping

import sfi

from bbandits.errors import Code, InputError
from bbandits.figures.spec import Figure
from bbandits.stata.arguments import local
from bbandits.stata.console import show
from bbandits.stata.dataset import scratch_frame

_NOT_RUN = 499  # in place of a return code, where the command never reached Stata


def draw(figures: Mapping[str, Figure], options: str | Mapping[str, str]) -> None:
    """`options` is the user's twoway code: one text for all the graphs, or one for each name."""
    if isinstance(options, str) and options and not figures:
        raise InputError("twoptions() applies only where a graph is drawn")
    refused, group = [], local("by_group") and f"_{local('by_group')}"
    for name, figure in figures.items():
        shared = isinstance(options, str) and len(figures) > 1
        own = options if isinstance(options, str) else options.get(name, "")
        code = _run(name + group, figure, own, suffix=f"_{name}" * shared + group)
        if own and code == Code.BREAK:
            raise InputError("", code)
        if own and code and _can_be_drawn(figure):
            raise InputError(f"the graph {name} could not be drawn: check its twoway options", code)
        if code == Code.BREAK:
            show("note: Break stopped the graphs. The results are complete.")
            return
        if code:
            refused.append(name)
    if refused:
        show(f"note: Stata could not draw {', '.join(refused)}. The results are complete.")


def _can_be_drawn(figure: Figure) -> bool:
    """Without the user's options, and without replacing a graph."""
    name = local("results") + "graph"
    code = _run(name, figure, "nodraw", prefix="capture")
    sfi.SFIToolkit.stata(f"capture graph drop {name}")
    return not code


def _run(
    name: str, figure: Figure, options: str, suffix: str = "", prefix: str = "capture noisily"
) -> int:
    from bbandits.figures.twoway import script

    drawing = script(name, figure, options, suffix)
    try:
        with scratch_frame(drawing.columns) as frame:
            sfi.SFIToolkit.stata(f"{prefix} frame {frame}: {drawing.command}")
            return int(sfi.Scalar.getValue("c(rc)"))
    except Exception as error:  # what sfi raises, as when all frames are in use, is not documented
        return Code.BREAK if isinstance(error, getattr(sfi, "BreakError", ())) else _NOT_RUN
