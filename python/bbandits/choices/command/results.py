"""What all of the fit's results share, and the likelihood of choices at given parameters."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bbandits.arrays import Bools, Floats
from bbandits.choices import Model
from bbandits.choices.command import figures
from bbandits.choices.command.sample import ChoiceSample
from bbandits.choices.data import NONE
from bbandits.choices.simulation import trace
from bbandits.choices.softmax import SoftmaxModel
from bbandits.engine.workers import Workers
from bbandits.errors import Code, InputError
from bbandits.figures.spec import Figure
from bbandits.io.column import Column
from bbandits.io.values import decoded, to_frame
from bbandits.result import Result, Stored
from bbandits.text import number, plural

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class ChoiceResult(Result):
    choice_model: Model
    sample: ChoiceSample
    theta: Floats  # parameters x people
    nograph: bool

    def heading(self, how: str) -> str:
        model, trials = self.choice_model, self.sample.trials
        choices = int(trials.choices.sum())
        missed = len(trials.choice) - choices
        unrewarded = int(np.isnan(trials.reward).sum()) - missed
        settings = f"Every value starts at {model.start:.6g}"
        if isinstance(model, SoftmaxModel):
            settings += f", and beta is at most {model.beta_max:.6g}"
        lines = [
            f"{model.title}, {how}",
            f"{counted_people(trials.people)}, {plural(choices, 'choice')}, "
            f"{trials.stimuli:,} stimuli",
            f"{settings}.",
            *self.sample.notes,
        ]
        if missed:
            lines.append(f"Missed trials: {missed:,}")
        if unrewarded:
            lines.append(f"Choices without a reward, from which nothing is learned: {unrewarded:,}")
        return "\n".join(lines)

    def stored(self) -> dict[str, Stored]:
        trials = self.sample.trials
        stored: dict[str, Stored] = {
            "N": int(trials.choices.sum()),
            "N_people": trials.people,
            "stimuli": trials.stimuli,
            "initial": self.choice_model.start,
            "model": self.choice_model.title,
            "parameters": " ".join(self.choice_model.names),
        }
        if isinstance(self.choice_model, SoftmaxModel):
            stored["beta_max"] = self.choice_model.beta_max
        return stored

    def by_id(self, columns: Sequence[Column]) -> "pd.DataFrame":
        ids = to_frame([decoded(self.sample.ids)]).iloc[:, 0]
        return to_frame(columns).set_index(ids)

    def named(self, values: Floats, label: str, name: str = "{}") -> list[Column]:
        """A column for each parameter."""
        pairs = zip(self.choice_model.names, values, strict=True)
        return [Column(name.format(each), row, label.format(each)) for each, row in pairs]


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(ChoiceResult):
    log_likelihoods: Floats
    trial_rows: bool
    workers: Workers

    @property
    def by_trial(self) -> "Evaluation":
        """The same result, with a row per trial as its table."""
        return replace(self, trial_rows=True)

    @property
    def people(self) -> "pd.DataFrame":
        """The table with a row for each person, indexed by the id."""
        _, *columns = distinct(self.person_columns())
        return self.by_id(columns)

    def report(self) -> str:
        lines = [self.heading("at given parameters"), self.likelihood()]
        if impossible := int(np.isinf(self.log_likelihoods).sum()):
            lines.append(f"{counted_people(impossible)} made a choice that has probability 0.")
        return "\n".join(lines)

    def likelihood(self) -> str:
        trials = self.sample.trials
        chance = -np.log((trials.offered != NONE).sum(axis=0)[trials.choice != NONE]).sum()
        total = self.log_likelihoods.sum()
        return f"Log-likelihood: {number(total)} (choosing at random: {number(chance)})"

    def columns(self) -> list[Column]:
        return distinct(self._trial_columns() if self.trial_rows else self.person_columns())

    def person_columns(self) -> list[Column]:
        return [self.sample.ids, *self.named(self.theta, "Given {}"), *self._likelihood_columns()]

    def stored(self) -> dict[str, Stored]:
        return {"ll": float(self.log_likelihoods.sum())} | super().stored()

    def figures(self) -> dict[str, Figure]:
        if self.nograph:
            return {}
        _, shares = trace(self.choice_model, self.sample.trials, self.theta, self.workers)
        return {"LearningCurve": figures.learning_curve(self.sample.trials, shares)}

    def unknown(self) -> Bools:
        """The people whose values the data do not determine."""
        return np.zeros(self.sample.trials.people, bool)

    def _likelihood_columns(self) -> list[Column]:
        return [
            Column("ll", self.log_likelihoods, "Log-likelihood"),
            Column("n_choices", self.sample.trials.choices, "Choices made"),
        ]

    def _trial_columns(self) -> list[Column]:
        trials = self.sample.trials
        values, shares = trace(self.choice_model, trials, self.theta, self.workers)
        values[:, self.unknown()[trials.person]] = np.nan
        chosen = trials.at_choice(values)
        return [
            *self.sample.columns(),
            *(
                Column(f"value{k}", row, f"Value in position {k}, before the choice")
                for k, row in enumerate(values)
            ),
            Column("value_chosen", chosen, "Value of the choice, before its reward"),
            Column("prediction_error", trials.reward - chosen, "Reward minus that value"),
            Column("p_choice", trials.at_choice(shares), "Probability of the observed choice"),
            Column("source_row", np.asarray(self.sample.rows), "Row in the data"),
        ]


def spread(values: Floats) -> list[float]:
    """The mean, the standard deviation and the quartiles."""
    if not len(values):
        return [np.nan] * 5
    # Subtracting one of the values makes the result exactly 0 where they are all alike.
    sd = (values - values[0]).std(ddof=1) if len(values) > 1 else np.nan
    return [values.mean(), sd, *np.percentile(values, [25, 50, 75])]


def distinct(columns: Sequence[Column]) -> list[Column]:
    name, count = Counter(column.name for column in columns).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"the table of results would have two columns named {name}: rename yours",
            Code.ALREADY_DEFINED,
        )
    return list(columns)


def counted_people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"
