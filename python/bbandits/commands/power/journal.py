"""The power table as a journal prints it."""

import math
from collections.abc import Sequence

from bbandits.commands.power.report import ADJUSTMENTS, assumptions, largest, title
from bbandits.commands.power.table import PowerTable
from bbandits.io.journal import Entry, JournalTable, Number, decimals_for

# In characters: a page with margins of an inch, a wrapped name, and a column with its gap.
_PAGE, _WIDEST_NAME, _COLUMN = 88, 33, 10
_HEADINGS = {
    "batch": "Batches",
    "size": "Size",
    "r2": "R-squared",
    "eps": "Epsilon",
    "clipping": "Floor",
    "exploration_phase": "Initial batches",
    "control": "Control share",
    "efficacy": "Boundary",
    "mde": "Detectable difference",
    "power_adjusted": "Adjusted power",
    "power_any": "Power, any arm",
    "power_joint": "Power, joint test",
    "type1": "Type I",
    "p_superiority": "Winner declared",
    "type1_superiority": "Spurious winner",
    "units": "Expected units",
    "p_best_chosen": "Optimal choice",
}
_ORDER = ["power", "power_adjusted", "power_any", "power_joint", "type1", "p_superiority"]
_ORDER += ["type1_superiority", "units", "regret", "p_best_chosen"]


def journal(power: PowerTable, notes: Sequence[str]) -> JournalTable:
    """A row for each design. Where the page is too narrow, the settings join the design's name,
    and then the least important figures are left out."""
    designs, settings, wanted = _policy_titles(power), power.settings, _by_importance(power)
    if len(settings) + len(wanted) > _room(designs):
        designs = [", ".join([name, *power.described(i)]) for i, name in enumerate(designs)]
        settings = {name: settings[name] for name in power.solved}
    names = [x for x in _ORDER if x in wanted[: _room(designs) - len(settings)]]

    columns: list[Sequence[Entry]] = [designs]
    columns += [["" if x == "." else x for x in values] for values in settings.values()]
    for name in names:
        values, decimals = power.values(name), power.measures[name].decimals
        if name == "regret":
            decimals = decimals_for([largest(values)], 3)
        columns.append([Number(x, decimals) for x in values])
    header = ["Design", *(_HEADINGS.get(name, name.capitalize()) for name in (*settings, *names))]
    note = " ".join([*(f"{sentence}." for sentence in _note(power, names)), *notes])
    return JournalTable(header, list(zip(*columns, strict=True)), note=note)


def _room(designs: Sequence[str]) -> int:
    """How many columns fit beside these names."""
    return (_PAGE - min(max(map(len, designs)), _WIDEST_NAME)) // _COLUMN


def _policy_titles(power: PowerTable) -> list[str]:
    titles = []
    for label, row in zip(power.policies, power.rows, strict=True):
        policy = row.study.design.policy
        name = "Fixed split" if policy.label == "fixed_control" else policy.title
        titles.append(name + label.removeprefix(policy.label).replace("_", " "))
    return titles


def _by_importance(power: PowerTable) -> list[str]:
    names = [power.comparison.solver.target.column, "regret"]
    if power.rules or power.comparison.unknown == "size":
        names.append("units")
    if "type1_superiority" in power.measures:
        names += ["p_superiority", "type1_superiority"]
    names.append("type1")
    if power.given.design.arms > 2:
        names.append("power_adjusted")
    return list(dict.fromkeys([*names, "power", "p_best_chosen"]))


def _note(power: PowerTable, names: Sequence[str]) -> list[str]:
    hypothesis, n = power.hypothesis, power.comparison.solver.evaluator.n
    meanings = {
        "power_adjusted": f"Adjusted power is after {ADJUSTMENTS[hypothesis.mcompare]}",
        "type1_superiority": "A spurious winner is one that is declared among equal arms",
        "regret": "Regret is the expected outcome lost against giving every unit the best arm",
        "p_best_chosen": "Optimal choice is the chance that the arm finally chosen is a best arm",
    }
    return [
        title(power),
        f"The null is: {hypothesis.describe()}",
        *assumptions(power),
        *(meaning for name, meaning in meanings.items() if name in names),
        f"Each design was simulated {n:,} times, so the Monte Carlo error of a probability is at "
        f"most {0.5 / math.sqrt(n):.2g}",
    ]
