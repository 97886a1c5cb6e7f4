"""The power table as data: each row's design, by name and by its settings, and its figures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bbandits.arrays import Floats
from bbandits.commands.power.columns import INPUT_LABELS, MEASURES, Measure
from bbandits.commands.power.grid import setting
from bbandits.commands.power.options import OF_THE_WORLD, swept
from bbandits.commands.power.rows import Comparison, Row
from bbandits.commands.stopping_options import NO_BOUNDARY
from bbandits.io.column import Column
from bbandits.model.stopping import StoppingRule
from bbandits.policies import registry
from bbandits.studies.effects import full_difference
from bbandits.studies.hypothesis import Hypothesis
from bbandits.studies.study import Study

_WHOLE = ("batch", "size", "delay", "exploration_phase")
_IDLE = {"decay": 1} | dict.fromkeys((*OF_THE_WORLD, "exploration_phase", "control", "mix"), 0)
# A table has these columns only where they were asked for.
_OPTIONAL = {"fwer", "type1_superiority", "power_low", "power_high"}
_OPTIONAL |= {"power_half", "units_half", "regret_half"}


@dataclass(frozen=True, eq=False)
class PowerTable:
    rows: Sequence[Row]
    comparison: Comparison
    given: Study  # the first, with the means as they were given
    is_search: bool = False

    @property
    def hypothesis(self) -> Hypothesis:
        return self.comparison.solver.evaluator.hypothesis

    @property
    def rules(self) -> list[StoppingRule]:
        return [rule for row in self.rows if (rule := row.study.design.rule)]

    @cached_property
    def inputs(self) -> dict[str, Floats]:
        """Each row's settings and its solved value, leaving out those that no row uses."""
        inputs = {name: np.array([setting(r.study, name) for r in self.rows]) for name in swept()}
        hypothesis, unknown = self.hypothesis, self.comparison.unknown
        if unknown == "mde":
            inputs["mde"] = np.array([full_difference(x.study, hypothesis) for x in self.rows])
        if unknown:
            inputs[unknown][[not row.reached for row in self.rows]] = np.nan
        return {
            name: x
            for name, x in inputs.items()
            if name == unknown or (x[~np.isnan(x)] != _IDLE.get(name, np.nan)).any()
        }

    @property
    def solved(self) -> list[str]:
        solved = ["superiority"] if self.comparison.calibrate else []
        return solved + ([self.comparison.unknown] if self.comparison.unknown else [])

    @property
    def varying(self) -> list[str]:
        listed = ((name, x[~np.isnan(x)]) for name, x in self.inputs.items())
        return [name for name, x in listed if name not in self.solved and x.min() < x.max()]

    @cached_property
    def boundaries(self) -> list[str]:
        rules = (row.study.design.rule for row in self.rows)
        return [rule.efficacy.name if rule and rule.efficacy else NO_BOUNDARY for rule in rules]

    @cached_property
    def settings(self) -> dict[str, list[str]]:
        """Those that differ between the rows or were solved for, as they are printed."""

        def printed(name: str) -> list[str]:
            digits = 5 if name == "superiority" else 4
            values = self.inputs[name]
            return ["." if np.isnan(x) else f"{x:.{9 if x >= 1e4 else digits}g}" for x in values]

        settings = {name: printed(name) for name in self.varying}
        if len(set(self.boundaries)) > 1:
            settings["efficacy"] = self.boundaries
        return settings | {name: printed(name) for name in self.solved}

    @cached_property
    def policies(self) -> list[str]:
        """Rows that nothing else tells apart, such as two objects of one class, are numbered."""
        labels = [row.study.design.policy.label for row in self.rows]
        stated = [values for name, values in self.settings.items() if name not in self.solved]
        keys = list(zip(labels, *stated, strict=True))
        counts, seen = Counter(keys), Counter[tuple[str, ...]]()
        for place, key in enumerate(keys):
            seen[key] += 1
            if counts[key] > 1:
                labels[place] += f"_{seen[key]}"
        return labels

    def described(self, row: int, without: Sequence[str] = ()) -> list[str]:
        """The settings that tell a row from the others of its policy."""
        return [
            values[row] if name == "efficacy" else f"{name} {values[row]}"
            for name, values in self.settings.items()
            if name not in (*self.solved, *without) and values[row] not in (".", NO_BOUNDARY)
            if name not in _IDLE or self.inputs[name][row] != _IDLE[name]
        ]

    @cached_property
    def measures(self) -> dict[str, Measure]:
        present = {name for row in self.rows for name in row.figures}
        measures = {name: x for name, x in MEASURES.items() if name not in _OPTIONAL - present}
        names = self.hypothesis.main_effects.names if self.hypothesis.main_effects else []
        for k, name in enumerate(names, 1):
            measures[f"power_effect{k}"] = Measure(f"Power for the main effect of {name}", name)
        return measures

    def values(self, name: str) -> Floats:
        return np.array([row.figure(name).value for row in self.rows])

    def largest_error(self, name: str) -> float:
        return float(np.fmax.reduce([row.figure(name).se for row in self.rows]))

    @cached_property
    def units_by_arm(self) -> Floats:
        unknown = np.full(self.rows[0].study.design.arms, np.nan)
        return np.array(
            [x.performance.units_by_arm if x.performance else unknown for x in self.rows]
        )

    def columns(self) -> list[Column]:
        columns = [Column("policy", np.array(self.policies, object), "Policy")]
        if set(self.boundaries) != {NO_BOUNDARY}:
            columns.append(Column("efficacy", np.array(self.boundaries, object), "Boundary"))
        for name, x in self.inputs.items():
            label = INPUT_LABELS.get(name) or registry.settings()[name].option.help.rstrip(".")
            if name == "size" and self.rows[0].study.scenario.clusters:
                label = "Clusters per batch"
            columns.append(Column(name, x, label, whole=name in _WHOLE and not np.nansum(x % 1)))
        for name, measure in self.measures.items():
            value, se = np.array([row.figure(name) for row in self.rows]).T
            columns.append(Column(name, value, measure.label))
            if measure.heading:
                columns.append(Column(f"{name}_se", se, f"Monte Carlo error of {name}"))
        for k, units in enumerate(self.units_by_arm.T):
            columns.append(Column(f"units_arm{k}", units, f"Expected units in arm {k}"))
        return columns
