"""The Python half of bbandits."""

import re
from functools import partial

from bbandits.commands.analyze import analyze
from bbandits.errors import Code, InputError
from bbandits.result import Result
from bbandits.stata import estimates
from bbandits.stata.arguments import call, file_named, local, unquoted
from bbandits.stata.commands import replay
from bbandits.stata.console import show
from bbandits.stata.dataset import StataTable
from bbandits.stata.deliver import deliver
from bbandits.stata.outputs import NewVariable, beside_the_data
from bbandits.stata.postestimation import for_other_commands, r_table
from bbandits.stata.varlists import terms

GRAPH_OPTIONS = {
    "Estimates": "twoptions_estimates",
    "Means": "twoptions_means",
    "EffectByBatch": "twoptions_effectbybatch",
    "Rule": "twoptions_rule",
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
_WRITING = ("saving", "frame", "generate", "report")
_LINCOM = (
    "lincom and test give Wald tests from e(b) and e(V), which only approximate\n"
    "this table. For other differences between arms, use contrast() or pairwise."
)


def main() -> None:
    table = StataTable(local("touse"))
    if local("replay_level"):
        return replay.at_another_level(partial(_analysis, table, **dict.fromkeys(_WRITING)))
    for option in filter(local, _WRITING if local("by_group") else ()):
        raise InputError(f"{option}() may not be combined with by: use over()", Code.NOT_WITH_BY)
    outputs = beside_the_data()
    if local("generate"):
        outputs.append(NewVariable(local("generate"), table))
    graph_options = {graph: local(option) for graph, option in GRAPH_OPTIONS.items()}
    for graph, typed in graph_options.items():
        if typed and not _is_drawn(graph):
            raise InputError(f"{GRAPH_OPTIONS[graph]}() applies only where {graph} is drawn")
    result = _analysis(table)
    table.mark(result.rows_used())
    stored = result.stored()
    deliver(result, "bbandits", outputs, graph_options, for_other_commands(stored))
    if "b" in stored and result["arms"] > 2:
        show(_LINCOM)
    estimates.leave_hidden({"r_table": r_table(stored), **replay.what_to_keep(result, table)})


def _analysis(table: StataTable, **changes: object) -> Result:
    log = file_named(name) if (name := unquoted(local("log"))) else None
    return call(analyze, data=table, log=log, **_roles(table), **_vce(table), **changes)


def _roles(table: StataTable) -> dict[str, str | None]:
    """From `reward arm [batch]`. An arm is a factor with or without i., and ib2.arm is base(2)."""
    reward, *factors = terms(local("variables"), table.names)
    if len(factors) not in (1, 2):
        code = Code.TOO_MANY_VARIABLES if factors else Code.TOO_FEW_VARIABLES
        raise InputError("name the reward, the arm and, if there are several, the batch", code)
    if reward.is_factor:
        raise InputError(f"the reward {reward.name} may not be a factor variable: leave out i.")
    roles: dict[str, str | None] = {"reward": reward.name, "batch": None}
    roles |= {role: term.name for role, term in zip(("arm", "batch"), factors, strict=False)}
    if base := factors[0].base:
        if local("base") or local("reference_arm"):
            raise InputError(f"ib{base}. already names the reference: choose one way")
        roles["base"] = base
    return roles


def _vce(table: StataTable) -> dict[str, str]:
    if not (typed := local("vce")):
        return {}
    clustered = re.fullmatch(r"cl(?:u|us|ust|uste|uster)?\s+(\w+)", typed)
    if not clustered:
        raise InputError(
            "vce() takes only cluster and a variable: unequal variances are already allowed for"
        )
    (cluster,) = terms(clustered[1], table.names)
    if local("cluster") not in ("", cluster.name):
        raise InputError("vce(cluster) and cluster() name different variables: choose one")
    return {"cluster": cluster.name}


def _is_drawn(graph: str) -> bool:
    if local("nograph") or (graph in ("Anytime", "Rule") and not local(graph.lower())):
        return False
    if graph == "Posteriors":
        return bool(local("plot_thompson") or local("stacked"))
    return not local("no_plot")
