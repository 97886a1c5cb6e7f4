"""The result of a race."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bbandits.figures.spec import Figure
from bbandits.io.column import Column
from bbandits.races.command.figures import race_figure
from bbandits.races.run import Race
from bbandits.races.tally import MEASURES, Scores
from bbandits.result import Matrix, Result, Stored, numbered
from bbandits.text import number, table

if TYPE_CHECKING:
    import pandas as pd

_LABELS = {
    "reward": "Mean reward",
    "optimal": "Share of optimal pulls",
    "regret": "Cumulative regret",
}
_SUMMARY = [
    f"{prefix}{measure}{suffix}"
    for prefix in ("", "final_")
    for measure in MEASURES
    for suffix in ("", "_se")
]


@dataclass(frozen=True, repr=False, eq=False)
class RaceResult(Result):
    """The race has two windows: all of its steps, and then the final ones."""

    race: Race
    seed: int
    scores: Scores
    plotted: Sequence[str]
    level: float

    @property
    def labels(self) -> list[str]:
        return [entrant.label for entrant in self.race.entrants]

    def summary(self) -> "pd.DataFrame":
        """A row for each agent, over all steps and, in the final_ columns, over the window."""
        return self._summary().to_frame().rename_axis("agent")

    @property
    def curves(self) -> "pd.DataFrame":
        """The table of curves, indexed by agent and step."""
        curves = self.to_frame()
        curves["agent"] = np.repeat(self.labels, self.race.testbed.steps)
        return curves.set_index(["agent", "step"])

    def report(self) -> str:
        race = self.race
        shown = {"regret": 2, "reward": 4, "optimal": 4, "final_reward": 4, "final_optimal": 4}
        rows = []
        for label, values in zip(self.labels, self._summary().values, strict=True):
            row = dict(zip(_SUMMARY, values, strict=True))
            rows.append([label, *(number(row[name], digits) for name, digits in shown.items())])
            if race.runs > 1:
                errors = (number(row[f"{name}_se"], digits) for name, digits in shown.items())
                rows.append(["", *(f"({error})" for error in errors)])
        header = ("Agent", "Regret", "Reward", "Optimal", "Reward*", "Optimal*")
        first, last = race.windows[-1]
        if race.runs > 1:
            errors_note = "Standard errors are in parentheses."
        else:
            errors_note = "One run has no standard errors."
        return "\n".join(
            [
                f"{race.testbed.name.capitalize()} testbed: {race.testbed.describe()}",
                f"{race.describe()}, seed {self.seed}",
                table(header, rows),
                "Regret is the total of a run, and Reward is the mean per pull.",
                "Optimal is the share of pulls that went to the best arm.",
                f"* These cover steps {first:,} to {last:,}. {errors_note}",
            ]
        )

    def columns(self) -> list[Column]:
        steps, agents = self.race.testbed.steps, len(self.labels)
        codes = np.repeat(np.arange(1, agents + 1, dtype=np.int32), steps)
        columns = [
            Column("agent", codes, "Agent", dict(enumerate(self.labels, 1))),
            Column("step", np.tile(np.arange(1, steps + 1, dtype=np.int32), agents), "Step"),
        ]
        for index, (name, label) in enumerate(_LABELS.items()):
            columns.append(Column(name, self.scores.mean[:, index, :steps].ravel(), label))
        for index, (name, label) in enumerate(_LABELS.items()):
            errors = self.scores.se[:, index, :steps].ravel()
            columns.append(Column(f"{name}_se", errors, f"{label}: standard error"))
        return columns

    def stored(self) -> dict[str, Stored]:
        race, agents = self.race, len(self.labels)
        first, last = race.windows[-1]
        return {
            "N": agents * race.testbed.steps,
            "agents": agents,
            "arms": race.testbed.arms,
            "steps": race.testbed.steps,
            "runs": race.runs,
            "size": race.size,
            "window_first": first,
            "window_last": last,
            "seed": self.seed,
            "testbed": race.testbed.name,
            **dict(zip(self._names(), self.labels, strict=True)),
            "summary": self._summary(),
        }

    def figures(self) -> dict[str, Figure]:
        return {x: race_figure(x, self.race, self.scores, self.level) for x in self.plotted}

    def _names(self) -> list[str]:
        return numbered("agent", len(self.labels), first=1)

    def _summary(self) -> Matrix:
        steps = self.race.testbed.steps
        windows = np.stack([self.scores.mean[..., steps:], self.scores.se[..., steps:]], axis=-1)
        values = windows.swapaxes(1, 2).reshape(len(self.labels), -1)
        return Matrix(values, self._names(), _SUMMARY, self.labels)
