"""The power table in print. It shows the figures that its designs make useful, a few at a time."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bbandits.arrays import Floats
from bbandits.commands.power.optimizing import Optimum, typed
from bbandits.commands.power.rows import no_effect
from bbandits.commands.power.table import PowerTable
from bbandits.io.journal import decimals_for
from bbandits.studies.power import ENDINGS
from bbandits.text import table, wrapped

_METHODS = {"bols": "batched OLS", "aipw": "AIPW", "randomization": "the randomization test"}
ADJUSTMENTS = {
    "holm": "Holm's adjustment",
    "bonferroni": "Bonferroni's adjustment",
    "none": "no adjustment",
}
_WIDEST = 90  # characters, beyond which a table is printed in two parts and a remark is wrapped


def report(power: PowerTable, optimum: Optimum | None, notes: Sequence[str]) -> str:
    evaluator = power.comparison.solver.evaluator
    lines = [title(power), f"H0: {power.hypothesis.describe()}", *map(wrapped, assumptions(power))]
    lines.append(f"{evaluator.n:,} replications a design, seed {evaluator.seed}")
    lines.append("\n\n".join(_tables(power)))
    lines += [wrapped(x) if len(x) > _WIDEST else x for x in (*notes, *_remarks(power))]
    if optimum is not None:
        lines += ["", *_best_design(power, optimum)]
    return "\n".join(lines)


def title(power: PowerTable) -> str:
    hypothesis = power.hypothesis
    line = f"Power of {_METHODS[hypothesis.method]} at the {100 - hypothesis.level:.4g}% level"
    if hypothesis.stationary:
        return f"{line}, assuming no drift"
    return line if hypothesis.randomization else f"{line}, {hypothesis.procedure.variance} variance"


def _means(power: PowerTable) -> str:
    means = power.given.scenario.full_means
    if power.given.scenario.takeup:  # undoing the dilution may leave a rounding error for 0
        means = np.where(np.abs(means) > 1e-12 * np.abs(means).max(), means, 0.0)
    return " \\ ".join(" ".join(f"{x:.6g}" for x in row) for row in means)


def assumptions(power: PowerTable) -> list[str]:
    """What all the rows have in common."""
    study = power.given
    described = [*study.scenario.describe(), *study.design.describe_rest()]
    if power.rows[0].study.design.policy.by_stratum:
        described.append("targeted")
    elsewhere = (*power.settings, "superiority", "inferiority")
    fixed = [f"{n} {np.nanmax(x):.6g}" for n, x in power.inputs.items() if n not in elsewhere]
    lines = [f"Means {_means(power)}, {', '.join(described)}; {', '.join(fixed)}".rstrip("; ")]
    shared = power.rules[0].options() if power.rules else {}
    if shared := {name: x for name, x in shared.items() if name not in power.settings}:
        lines.append(f"Stopping rule{' of row 1' if power.is_search else ''}: {typed(shared)}")
    if study.scenario.takeup:
        lines.append("The means are those under full take-up; the test compares arms as assigned")
    if any(row.study.scenario.has_covariates for row in power.rows):
        lines.append("The test adjusts for the covariates")
    if any(row.study.design.by_unit for row in power.rows) and power.hypothesis.method != "aipw":
        lines.append("Under linear, each unit has probabilities of its own, and the test is AIPW")
    if study.scenario.early:
        lines.append("The policy learns from the early outcome, and the later one is tested")
    elif any(row.study.design.policy.learns for row in power.rows):
        lines.append("Assumes that the policy learns from the outcome that is tested")
    return lines


def _tables(power: PowerTable) -> Iterator[str]:
    """The first describes the designs. If there are more, they refer to its rows by number."""
    (names, note), *rest = _sections(power)
    numbers = {"Row": [str(i) for i in range(1, len(power.rows) + 1)]}
    policies = {"Policy": power.policies}
    first = _printed(power, (numbers if rest else {}) | policies | power.settings, names)
    if first.index("\n") > _WIDEST:
        leading = [power.comparison.solver.target.column, *{"units"}.intersection(names), "regret"]
        yield _printed(power, numbers | policies | power.settings, leading)
        first = _printed(power, numbers | policies, [x for x in names if x not in leading])
    yield f"{first}\n{wrapped(note)}"
    for names, note in rest:
        yield f"{_printed(power, numbers | policies, names)}\n{wrapped(note)}"


def _sections(power: PowerTable) -> Iterator[tuple[list[str], str]]:
    """Each printed table's columns, and the note that explains them."""
    hypothesis, unknown = power.hypothesis, power.comparison.unknown
    units = ["units"] if power.rules or unknown == "size" else []
    legend = "P(best) is the chance that the arm finally chosen is a best arm."
    if unknown is None:
        legend += " Lost and saved are against the equal split (uniform) of the same size."
    elif unknown == "size":
        legend += " Regret saved is against the equal split (uniform) of the same power."
    compared = {None: ["power_lost", "regret_saved"], "size": ["regret_saved"]}.get(unknown, [])
    yield ["power", "type1", *units, "regret", "p_best_chosen", *compared], legend

    if power.given.design.arms > 2:
        legend = (
            f"Adjusted is the power after {ADJUSTMENTS[hypothesis.mcompare]} for multiple tests, "
            "Any the chance that any of them rejects, and Joint the power of the test that all "
            "arms are equal. Policy regret is the expected loss per unit from the arm chosen."
        )
        fwer = ["fwer"] if "fwer" in power.measures else []
        if fwer:
            legend += " FWER is the chance of any rejection when every null is true."
        yield ["power_adjusted", "power_any", "power_joint", *fwer, "policy_regret"], legend
    if effects := [name for name in power.measures if name.startswith("power_effect")]:
        yield effects, "The power for each main effect, before any adjustment."
    possible = {reason for rule in power.rules for reason in rule.endings}
    if endings := [f"p_{reason.name.lower()}" for reason in ENDINGS if reason in possible]:
        legend = "The chance of stopping for each reason, at any look up to and including the last."
        if "type1_superiority" in power.measures:
            endings.append("type1_superiority")
            legend += " False winner is the chance of stopping for superiority with equal arms"
            legend += ", at the worst of the means tried." if power.comparison.calibrate else "."
        yield endings, legend
    if "power_low" in power.measures:
        yield (
            ["power_low", "power", "power_high"],
            f"A pilot is itself a sample. Lowest and Highest give a {hypothesis.level:g}% "
            "confidence interval for the power, from the noise in the pilot.",
        )
    if "power_half" in power.measures:
        yield (
            ["power_half", "units_half", "regret_half"],
            "The same designs if every arm's difference from the reference is half as large. "
            f"Power is the {power.comparison.solver.target.title}.",
        )


def _printed(power: PowerTable, stub: Mapping[str, Sequence[str]], names: Sequence[str]) -> str:
    columns = [
        [*values, "MC error up to" if heading == "Policy" else ""]
        for heading, values in stub.items()
    ]
    for name in names:
        values, decimals = power.values(name), power.measures[name].decimals
        if name.startswith(("regret", "policy_regret")) and 0 < (top := largest(values)) < 1:
            decimals = decimals_for([top])  # it is in the outcome's unit, which may be tiny
        error = _number(power.largest_error(name), decimals + 1)
        columns.append([*(_number(x, decimals) for x in values), error])
    header = [*stub, *(power.measures[name].heading for name in names)]
    return table(header, zip(*columns, strict=True), left=list(stub).index("Policy") + 1)


def largest(values: Floats) -> float:
    return float(np.fmax.reduce(np.abs(values)))


def _number(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0.0:,.{decimals}f}" if np.isfinite(value) else "."


def _remarks(power: PowerTable) -> Iterator[str]:
    comparison, hypothesis = power.comparison, power.hypothesis
    solver, unknown = comparison.solver, comparison.unknown
    wanted = f"{solver.target.title} of {solver.power:g}"
    wanted = f"{'an' if wanted[0] == 'a' else 'a'} {wanted}"
    if unknown != "mde" and hypothesis.truth(power.given) == hypothesis.test_value:
        yield f"Power is only a type I error here: {no_effect(power.given, hypothesis)}."
    if solver.evaluator.n == 1:
        yield "A single replication has no Monte Carlo error."
    if comparison.calibrate:
        yield (
            f"Each superiority() was calibrated to declare a false winner in at most "
            f"{100 * hypothesis.alpha:.4g}% of experiments; the table rests on fresh draws."
        )
    if unknown and any(row.reached for row in power.rows):
        yield f"Solved for {wanted}; the table rests on fresh draws."
    for i, (row, policy) in enumerate(zip(power.rows, power.policies, strict=True), 1):
        name, (found, se) = f"Row {i} ({policy})", row.figure(solver.target.column)
        sizes = row.study.design.sizes
        if not row.reached:
            limit = f"size {max(sizes):,} and a difference of {hypothesis.truth(row.study):.4g}"
            yield f"{name}: {wanted} cannot be reached, even with {limit}."
        elif unknown and found < solver.power - 4 * se:
            yield f"{name}: fresh draws do not confirm the power; raise n()."
        if row.reached and unknown == "size" and len(set(sizes)) > 1:
            yield f"{name}: the batches are {typed({'sizes': sizes})}."
        undefined = max(row.figure(key).value for key in ("undefined", "undefined_null"))
        if undefined > 0:
            share = np.format_float_positional(100 * undefined, 3, fractional=False, trim="-")
            yield f"{name}: up to {share}% of tests are undefined, and count as not rejecting."


def _best_design(power: PowerTable, optimum: Optimum) -> list[str]:
    solver, tried = power.comparison.solver, f"{len(optimum.trials):,} designs that were tried"
    goal = f"reaches {solver.power:g} for the {solver.target.title} and holds the level"
    if not optimum.options:
        remedy = "" if power.comparison.unknown else " Leave out size() to find the size it takes."
        return [wrapped(f"None of the {tried} {goal}. Row 1 came closest.{remedy}")]
    best = "the fewest expected units" if optimum.objective == "units" else "the least regret"
    line = f"bbandits_power {_means(power)}, {typed({**optimum.options, **optimum.test_options})}"
    # The command stays on one line, so that it can be pasted.
    return [wrapped(f"Of the {tried}, row 1 {goal} with {best}:"), textwrap.indent(line, "    ")]
