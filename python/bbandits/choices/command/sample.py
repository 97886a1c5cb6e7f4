"""The trials, read or generated, with what it takes to report them in the user's own terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints
from bbandits.choices import simulation
from bbandits.choices.command.options import MOST_CELLS
from bbandits.choices.data import Trials
from bbandits.errors import InputError
from bbandits.io.column import Column


@dataclass(frozen=True, eq=False)
class ChoiceSample:
    trials: Trials
    ids: Column  # a row for each person
    schedule: Sequence[Column]  # a row for each trial: its block, number, offers and payoffs
    choices: Column  # a row for each position: how the user writes that choice
    reward: str = "reward"
    rows: Ints | None = None  # each trial's row number in the user's table
    notes: Sequence[str] = ()  # what the report says about how the table was read

    def columns(self) -> list[Column]:
        """The trials as a table that can be fitted."""
        trials, written = self.trials, self.choices
        nothing = np.array([""], object) if written.is_text else [np.nan]
        choice = np.append(written.values, nothing)[trials.choice]
        whole = not written.is_text and not (written.values % 1).any()
        return [
            replace(self.ids, values=self.ids.values[trials.person]),
            *self.schedule,
            replace(written, values=choice, label="Choice", whole=whole),
            Column(self.reward, trials.reward, "Reward"),
        ]

    def with_payoffs(
        self, means: Sequence[float], noise: float | None, rng: Generator
    ) -> "ChoiceSample":
        if len(means) != self.trials.stimuli:
            raise InputError(f"means() needs a value for each of the {self.trials.stimuli} stimuli")
        if noise is None and not 0 <= min(means) <= max(means) <= 1:
            raise InputError("means() must be from 0 to 1, unless noise() makes the rewards normal")
        trials = simulation.with_payoffs(self.trials, means, noise, rng)
        assert trials.payoffs is not None
        payoffs = _by_position("payoff", trials.payoffs, "Reward")
        return replace(self, trials=trials, schedule=[*self.schedule, *payoffs])


def generated(
    people: int, length: int, stimuli: int, offer: int | None, rng: Generator
) -> ChoiceSample:
    offer = offer or stimuli
    if offer > stimuli:
        raise InputError(f"offer() must be at most the {stimuli} stimuli in means(), not {offer}")
    check_size(offer, people * length)
    trials = simulation.random_offers(people, length, stimuli, offer, rng)
    shown = _by_position("offered", trials.offered, "Stimulus") if offer < stimuli else []
    ids = Column("id", np.arange(1, people + 1), "Person")
    choices = Column("choice", np.arange(offer))
    return ChoiceSample(trials, ids, [counted_trials(trials), *shown], choices)


def counted_trials(trials: Trials) -> Column:
    return Column("trial", trials.step + 1, "Trial")


def check_size(positions: int, rows: int) -> None:
    if positions * rows > MOST_CELLS:
        raise InputError(
            f"{rows:,} trials with {positions:,} on offer are over the limit of {MOST_CELLS:,} "
            "for their product"
        )


def _by_position(stem: str, values: Floats, label: str) -> list[Column]:
    return [Column(f"{stem}{k}", row, f"{label} in position {k}") for k, row in enumerate(values)]
