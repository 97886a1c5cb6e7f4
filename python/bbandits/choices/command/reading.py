"""The user's table as checked trials."""

from dataclasses import replace

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.choices.command.missed import BlankedTable, refuse_missing_codes
from bbandits.choices.command.options import LARGEST_REWARD, FitOptions
from bbandits.choices.command.order import trial_order
from bbandits.choices.command.sample import ChoiceSample, check_size, counted_trials
from bbandits.choices.command.stimuli import read_offers, read_stimuli
from bbandits.choices.data import NONE, Trials
from bbandits.errors import Code, InputError
from bbandits.io.column import Column
from bbandits.io.levels import Levels, only_used, read_groups
from bbandits.io.names import find_name
from bbandits.io.source import as_table, numbers
from bbandits.io.text_cells import ReadOnce, as_written
from bbandits.io.values import decoded

_ARMS_LISTED = 10


class TrialReader:
    """Reads the rows that name a person and a trial, sorted by both."""

    def __init__(self, options: FitOptions) -> None:
        assert options.id is not None
        self.options = options
        self.table = BlankedTable(ReadOnce(as_table(options.data, options.sheet, options.columns)))
        people, person = read_groups(self.table, options.id)
        self.order = trial_order(self.table, person, options)
        self.rows = self.order.rows
        people, self.person = only_used(people, person[self.rows])
        self.lengths = np.bincount(self.person)
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.ids = self._as_column(people, "Person")
        if self.order.trial and self.order.repeats.any():
            first = self.table.row_numbers(self.rows[[self.order.repeats.argmax() - 1]])[0]
            advice = "" if options.block else "; if the count starts again by block, add block()"
            trial = self._carried(self.order.trial, "Trial")
            self._refuse(
                self.order.repeats,
                f"repeats {self.order.trial}",
                trial,
                f" from row {first}{advice}",
            )

    def sample(self) -> ChoiceSample:
        """Without a choice and a reward it is a schedule, in which every trial is to be played."""
        options, notes, arms = self.options, [], None
        missed = self.table.blank_missed(options.choice, options.missed) if options.choice else []
        stated_arms = options.arms or len(options.payoffs) or len(options.means)
        if options.offered:
            for name in options.offered:
                self.table.blank_missed(name)
            stimuli, offers = read_offers(self.table, options.offered, self.rows)
            written = Column(options.choice or "choice", np.arange(len(offers)))
            chosen = self._positions(offers)
        else:
            if options.choice:
                arms, chosen = self._arms(options.choice, stated_arms)
                written = self._as_column(arms, "Choice")
                notes.append(_listed_arms(written))
            else:
                written, chosen = Column("choice", np.arange(stated_arms)), np.zeros_like(self.rows)
            stimuli = len(written.values)
            offers = np.broadcast_to(np.arange(stimuli)[:, None], (stimuli, len(self.rows)))
        check_size(*offers.shape)
        trials = Trials(
            lengths=self.lengths,
            stimuli=stimuli,
            offered=offers,
            choice=chosen,
            reward=self._chosen_rewards(chosen),
            new_block=self.order.new_block,
        )
        if not trials.choices.any():
            raise InputError("no observations: every trial was missed", Code.NO_OBSERVATIONS)
        if arms and not stated_arms:
            refuse_missing_codes(arms, chosen, trials.reward)
        if options.payoffs:
            trials = replace(trials, payoffs=self._payoffs(trials))
        if missed:
            notes.append(f"Choices taken to mean a missed trial: {', '.join(missed)}")
        return ChoiceSample(
            trials=trials,
            ids=self.ids,
            schedule=self._schedule(trials),
            choices=written,
            reward=options.reward or "reward",
            rows=self.table.row_numbers(self.rows),
            notes=notes + self.order.notes,
        )

    def per_person(self, name: str, low: float, high: float) -> Floats:
        """A column that is constant within each person, and lies within these bounds."""
        column = self._numbers(name)
        values = column.values
        outside = ~((low <= values) & (values <= high))
        self._refuse(outside, f"{name} is", column, f", but at() needs {low:g} to {high:g}")
        firsts = values[self.starts]
        self._refuse(values != firsts[self.person], f"{name} varies within the person")
        return firsts

    def _refuse(
        self, wrong: Bools, before: str, shown: Column | None = None, after: str = ""
    ) -> None:
        """Name the person and the row of the first wrong trial, and its value between the texts."""
        if not wrong.any():
            return
        at = np.flatnonzero(wrong)[:1]
        (who,) = _spelled(self.ids, self.person[at])
        value = "" if shown is None else f" {_spelled(shown, at)[0]}"
        (row,) = self.table.row_numbers(self.rows[at])
        raise InputError(f"person {who}, row {row}: {before}{value}{after}", Code.BAD_DATA)

    def _numbers(self, name: str) -> Column:
        return Column(name, numbers(self.table, name)[self.rows])

    def _carried(self, name: str, label: str) -> Column:
        column = self.table.column(find_name(self.table.names, name) or name)
        return replace(column, values=column.values[self.rows], label=column.label or label)

    def _as_column(self, levels: Levels, label: str) -> Column:
        """A row for each level, of the column's own type, so that results merge with the data."""
        column = self.table.column(levels.column)
        label = column.label or label
        in_text = not isinstance(as_written(self.table, levels.column), Column)
        if column.is_text or (in_text and (levels.is_text or any(levels.labels))):
            return Column(levels.column, np.array(levels.names, object), label)
        return replace(column, values=levels.codes.astype(column.values.dtype), label=label)

    def _schedule(self, trials: Trials) -> list[Column]:
        options, trial = self.options, self.order.trial
        return [
            *([self._carried(options.block, "Block")] if options.block else []),
            self._carried(trial, "Trial") if trial else counted_trials(trials),
            *(self._carried(name, "Stimulus on offer") for name in options.offered),
            *(self._carried(name, "Reward if chosen") for name in options.payoffs),
        ]

    def _rewards(self, name: str) -> Floats:
        column = self._numbers(name)
        limit = f", beyond the limit of {LARGEST_REWARD:g}"
        self._refuse(abs(column.values) > LARGEST_REWARD, f"{name} is", column, limit)
        return column.values

    def _chosen_rewards(self, chosen: Ints) -> Floats:
        """Whatever stands as the reward of a missed trial is ignored."""
        if self.options.reward is None:
            return np.where(chosen == NONE, np.nan, 0.0)
        ignored = np.ones(len(self.table), bool)
        ignored[self.rows[chosen != NONE]] = False
        if ignored.any():
            self.table.blank_rows(self.options.reward, ignored)
        return self._rewards(self.options.reward)

    def _payoffs(self, trials: Trials) -> Floats:
        names, positions = self.options.payoffs, len(trials.offered)
        if len(names) != positions:
            raise InputError(f"payoffs() needs a column for each of the {positions} on offer")
        payoffs = np.array([self._rewards(name) for name in names])
        needed = (trials.offered != NONE) & ~np.isnan(trials.reward)
        for name, lacking in zip(names, needed & np.isnan(payoffs), strict=True):
            self._refuse(lacking, f"{name} is missing for a stimulus on offer")
        return payoffs

    def _positions(self, offers: Ints) -> Ints:
        name = self.options.choice
        if name is None:
            return np.where((offers != NONE).any(axis=0), 0, NONE)
        column = self._numbers(name)
        made, legal = ~np.isnan(column.values), np.isin(column.values, np.arange(len(offers)))
        reason = (
            f", which was not on offer: the positions in offered() are 0 to {len(offers) - 1}, "
            "and a code for a missed trial belongs in missed()"
        )
        self._refuse(made & ~legal, f"{name} is", column, reason)
        chosen = np.where(made, column.values, NONE).astype(int)
        empty = made & (offers[chosen, np.arange(len(chosen))] == NONE)
        self._refuse(empty, f"{name} is", column, ", but nothing was on offer in that position")
        return chosen

    def _arms(self, name: str, stated: int) -> tuple[Levels, Ints]:
        arms, chosen = read_stimuli(self.table, name, self.rows)
        if stated and stated != len(arms):
            if arms.is_text:
                raise InputError(
                    f"{name} holds {len(arms)} arms, not {stated}; to allow for arms that "
                    "nobody chose, code them as numbers from 0",
                    Code.BAD_DATA,
                )
            first = 1 if stated in arms.codes and 0 not in arms.codes else 0
            codes, written = np.arange(stated) + first, np.append(arms.codes, np.nan)[chosen]
            reason = f", which was not on offer: the arms are {first} to {codes[-1]}"
            outside = (chosen != NONE) & ~np.isin(written, codes)
            self._refuse(outside, f"{name} is", Column(name, written), reason)
            arms = Levels(arms.column, codes.astype(float), [""] * stated)
            chosen = np.where(chosen == NONE, NONE, written - first).astype(int)
        if len(arms) == 1:
            raise InputError(f"{name} holds one arm: give their number in arms()", Code.BAD_DATA)
        return arms, chosen


def _listed_arms(arms: Column) -> str:
    names = _spelled(arms, np.arange(len(arms.values)))
    if len(names) > _ARMS_LISTED:
        names[3:-3] = ["..."]
    return f"Arms: {', '.join(names)}"


def _spelled(column: Column, rows: Ints) -> list[str]:
    return [
        f'"{value}"' if isinstance(value, str) else f"{value:.16g}".replace("nan", "missing")
        for value in decoded(replace(column, values=column.values[rows])).values
    ]
