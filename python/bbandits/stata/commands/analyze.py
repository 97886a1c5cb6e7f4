"""The Python half of bbandits."""

from functools import partial

from bbandits.commands.analyze import analyze
from bbandits.errors import InputError
from bbandits.result import Result
from bbandits.stata import estimates
from bbandits.stata.arguments import call, file_named, local, unquoted
from bbandits.stata.commands import replay
from bbandits.stata.console import show
from bbandits.stata.dataset import StataTable
from bbandits.stata.deliver import deliver
from bbandits.stata.outputs import beside_the_data
from bbandits.stata.postestimation import for_other_commands

GRAPH_OPTIONS = {
    "Estimates": "twoptions_estimates",
    "Means": "twoptions_means",
    "ProbBest": "twoptions_probbest",
    "Anytime": "twoptions_anytime",
    "ShareArmSelected": "histoptions",
    "BOLS": "twoptions_bols",
    "OLS": "twoptions_ols",
    "ShareByBatch": "twoptions_sharebybatch",
    "StackedShareByBatch": "twoptions_stackedsharebybatch",
    "CumSharesByBatch": "twoptions_cumsharesbyybatch",
    "Posteriors": "twoptions_thompson",
}
_LINCOM = (
    "lincom and test give Wald tests from e(b) and e(V), which only approximate\n"
    "this table. For other differences between arms, use contrast() or pairwise."
)


def main() -> None:
    table = StataTable(local("touse"))
    if local("replay_level"):
        return replay.at_another_level(partial(_analysis, table))
    outputs = beside_the_data()
    graph_options = {graph: local(option) for graph, option in GRAPH_OPTIONS.items()}
    for graph, typed in graph_options.items():
        if typed and not _is_drawn(graph):
            raise InputError(f"{GRAPH_OPTIONS[graph]}() applies only where {graph} is drawn")
    result = _analysis(table)
    if rows_used := getattr(type(result), "rows_used", None):
        table.mark(rows_used(result))
    deliver(result, "bbandits", outputs, graph_options, for_other_commands(result.stored()))
    if "b" in result.stored() and result["arms"] > 2:
        show(_LINCOM)
    estimates.leave_hidden(replay.what_to_keep(result, table))


def _analysis(table: StataTable, **changes: object) -> Result:
    log = file_named(name) if (name := unquoted(local("log"))) else None
    return call(analyze, data=table, log=log, **changes)


def _is_drawn(graph: str) -> bool:
    if local("nograph") or (graph == "Anytime" and not local("anytime")):
        return False
    if graph == "Posteriors":
        return bool(local("plot_thompson") or local("stacked"))
    return not local("no_plot")
