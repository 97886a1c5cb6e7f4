"""The probabilities with which the units were assigned, as the user's columns log them."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bbandits.analysis.columns import numbers_of
from bbandits.analysis.mismatch import TOO_UNLIKELY, unlike_draws, unlike_lagging
from bbandits.arrays import Bools, Floats, ratio
from bbandits.errors import Code, InputError
from bbandits.inference.constants import EXPECTED_IN_A_GROUP, MOST_IN_LARGE_GROUPS
from bbandits.io.levels import Levels
from bbandits.io.names import bare_name, split_names
from bbandits.model.probabilities import DECIMALS, Probabilities, key_of, varies
from bbandits.model.sample import Sample, Strata
from bbandits.model.units import Units

_ROUNDING = 0.0051  # probabilities are often logged to two decimals


def logged_probabilities(units: Units, sample: Sample, names: Sequence[str]) -> Probabilities:
    """From a column for each arm, or from one that holds the received arm's."""
    names, arms = split_names(units.table.names, names), len(sample.arms)
    if len(names) not in (1, arms):
        raise InputError(
            f"probabilities() takes one variable for each of the {arms} arms, or one that holds "
            f"the probability of the arm received; not {len(names)}"
        )
    reader = _Reader(units, sample)
    if len(names) == arms:
        names = in_order_of_arms(names, sample.arms)
        pairs = ", ".join(map(" for arm ".join, zip(names, sample.arms.names, strict=True)))
        advice = f"They were read as {pairs}; list them in the order of the arms."
        return reader.from_all(np.array(list(map(reader.column, names))), advice)
    received = reader.column(names[0])
    advice = f"{names[0]} must hold the probability of the arm that the unit received."
    if arms > 2:
        return reader.from_received(received, advice)
    second = np.where(sample.arm == 1, received, 1 - received)
    return reader.from_all(np.array([1 - second, second]), advice)


def in_order_of_arms(names: Sequence[str], arms: Levels) -> list[str]:
    """Names such as p_call or p2 tell their arm. The others keep the order in which they came."""
    bare = list(map(bare_name, names))
    start, end = _in_common(bare), _in_common([name[::-1] for name in bare])
    words = [re.findall(r"\d+|[^\W\d_]+", name.casefold()) for name in names]
    keys = [
        {"".join(own[i:j]) for j in range(len(own) + 1) for i in range(j)}
        | {name[start:], name[start : len(name) - end]}
        for name, own in zip(bare, words, strict=True)
    ]
    labels = [bare_name(label) for label in arms.labels]
    told = {}
    for name, own in zip(names, keys, strict=True):
        fitting = sorted((len(label), k) for k, label in enumerate(labels) if label in own - {""})
        # Of "sms" and "sms reminder", p_sms_reminder names the longer.
        if fitting and [length for length, _ in fitting].count(fitting[-1][0]) == 1:
            told[name] = fitting[-1][1]
    is_numbered = all(re.search(r"\d", name) for name in names)
    if len(set(told.values())) == len(told) and (len(told) == len(names) or not is_numbered):
        by_arm, rest = {k: name for name, k in told.items()}, (x for x in names if x not in told)
        return [by_arm.get(k) or next(rest, names[k]) for k in range(len(names))]
    # Numbers follow the arms' order whether they count from 0, as p_arm0 does, or are their codes.
    if not arms.is_text and len({re.sub(r"\d+", "0", name) for name in bare}) == 1:
        return sorted(names, key=lambda name: list(map(int, re.findall(r"\d+", name))))
    return list(names)


def _in_common(texts: Sequence[str]) -> int:
    """The number of first letters that they share."""
    letters = [len(set(place)) == 1 for place in zip(*texts, strict=False)]
    return [*letters, False].index(False)


class _Reader:
    """A unit whose outcome is unknown may lack its probabilities too. It then has NaN."""

    def __init__(self, units: Units, sample: Sample) -> None:
        self.units, self.sample, self.used = units, sample, ~np.isnan(sample.outcome)
        self.room = min(_ROUNDING * len(sample.arms), 0.05)  # by which their sum may miss 1

    def column(self, name: str) -> Floats:
        values = numbers_of(self.units, name)
        inside = (values >= 0) & (values <= 1)
        self._refuse(~inside, values, f"must be from 0 to 1 in {name}")
        return np.where(inside, values, np.nan)

    def _refuse(self, wrong: Bools, values: Floats, rule: str) -> None:
        if (wrong := wrong & self.used).any():
            unit = int(wrong.argmax())
            found = "a missing value" if np.isnan(values[unit]) else f"{values[unit]:.6g}"
            units = self.units
            (row,) = units.table.row_numbers(units.heads(units.positions)[[unit]])
            raise InputError(f"probabilities() {rule}, but row {row} has {found}", Code.BAD_DATA)

    def _received(self, values: Floats) -> Floats:
        self._refuse(values < 1e-12, values, "must be above 0 for the arm that a unit received")
        if (values[self.used] > 1 - 1e-9).all():
            raise InputError(
                "probabilities() gives every unit its arm with probability 1. No unit could have "
                "received another arm, so nothing was randomized and the arms cannot be compared",
                Code.BAD_DATA,
            )
        return np.where(values > 0, values, 1.0)

    def from_all(self, columns: Floats, advice: str) -> Probabilities:
        """`columns` is arms x units."""
        sample, total = self.sample, columns.sum(axis=0)
        self._refuse(np.abs(total - 1) > self.room, total, "must sum to 1")
        found = Probabilities.of_units(sample, columns.T)
        self._received(found.received)
        logged, groups = ~np.isnan(total), sample.strata
        if found.vary and varies(key := key_of(columns.T), sample.block):
            groups = self._groups(np.where(logged, key, -1.0), columns)
        columns = np.where(logged, columns, 0.0)
        _refuse_counts(_unlike_units(sample.stratified(groups, True), columns, logged), advice)
        return replace(found, groups=groups if found.vary else None, unlogged=~logged)

    def _groups(self, key: Floats, columns: Floats) -> Strata | None:
        """The strata that the user named, divided further by the probabilities."""
        sample = self.sample
        number = np.unique(key.round(9), return_inverse=True)[1]
        if sample.strata:
            number = number * sample.strata.groups + sample.strata.number
        groups = Strata.within_batches(sample.batch, number)
        block = np.unique(sample.batch * groups.groups + groups.number, return_inverse=True)[1]
        sizes = sample.sums(block, 0, among=self.used)
        rarest = np.where(columns > 0, columns, 1).min(axis=0)
        large = sample.sums(block, 0, rarest, self.used) >= EXPECTED_IN_A_GROUP
        return groups if sizes[large].sum() >= MOST_IN_LARGE_GROUPS * sizes.sum() else None

    def from_received(self, values: Floats, advice: str) -> Probabilities:
        """With three arms or more, the other arms' are known only from the units that got them."""
        sample, received, used = self.sample, self._received(values), self.used
        key, arms = received.round(DECIMALS)[used], len(sample.arms)
        vary, unlogged = varies(key, sample.cell[used]), ~(values > 0)
        is_large = np.median(sample.sizes[sample.sizes > 0]) >= 2 * arms
        if is_large and not varies(key, sample.place[used]):
            found = Probabilities.from_shares(sample, self._shares(received, advice))
            groups = sample.strata if vary else None
            return replace(found, received=received, vary=vary, groups=groups, unlogged=unlogged)

        # Weighted by the inverse of their probabilities, an arm's units stand for all the units.
        # Too few may be chance, as an unlikely unit is seldom drawn, so only an excess is judged.
        inverse = np.nan_to_num(1 / np.maximum(values, 1e-12))
        once, twice = (sample.sums(sample.arm, arms, inverse**power) for power in (1, 2))
        units = sample.assigned.sum()
        excess = (once - units) / np.sqrt(twice + units * arms)
        if excess.max() > math.sqrt(2 * math.log(1 / TOO_UNLIKELY)):
            _refuse_counts(
                f"Weighted by their inverse, the units of arm {sample.arms.names[excess.argmax()]} "
                f"should number about {units:,.0f}, but number {once[excess.argmax()]:,.0f}.",
                advice,
            )
        # These sums also estimate each arm's harmonic mean, which then serves for every batch.
        by_batch = np.tile(np.nan_to_num(ratio(once, twice)), (len(sample.batches), 1))
        return Probabilities(received, by_batch, by_batch, sample.batch, vary, None, unlogged)

    def _shares(self, received: Floats, advice: str) -> Floats:
        """Batches x strata x arms, where the units of a cell had one probability."""
        sample = self.sample
        shares = np.full(sample.shape, np.nan)
        shares.flat[sample.place[self.used]] = received[self.used]
        total, absent = np.nansum(shares, axis=2), np.isnan(shares).sum(axis=2)
        wrong = (total > 1 + self.room) | ((absent == 0) & (total < 1 - self.room))
        rule = "must sum to 1 over the arms of a batch"
        self._refuse(wrong.flat[sample.block], total.flat[sample.block], rule)
        _refuse_counts(unlike_draws(sample, shares, _ROUNDING), advice)
        # What is left belongs to the arms that nobody received.
        rest = np.maximum(1 - total, 0) / np.maximum(absent, 1)
        return np.where(np.isnan(shares), rest[..., None], shares)


def _unlike_units(sample: Sample, columns: Floats, logged: Bools) -> str:
    """What is wrong with the counts, or "". The columns hold 0 where nothing is `logged`."""
    arms, blocks = len(columns), math.prod(sample.shape[:2])
    sums = np.array([sample.sums(sample.block, blocks, values) for values in columns])
    is_whole = sample.sums(sample.block, blocks, among=~logged) == 0
    shares = ratio(sums, sample.sums(sample.block, blocks) * is_whole).T.reshape(sample.shape)
    if found := unlike_draws(sample, shares, _ROUNDING):
        return found

    # Where the probabilities differ between units, their means may hide what is wrong.
    units = logged * (1.0 if sample.weight is None else sample.weight)
    lags = columns < 0.999 / arms
    observed = units @ np.take_along_axis(lags, sample.arm[None], axis=0)[0]
    slack = _ROUNDING * (units @ lags.sum(axis=0))
    if found := unlike_lagging(observed, units, (columns * lags).sum(axis=0), slack):
        return found

    # True probabilities are seldom much less likely than others, by Ville's inequality.
    logs = np.log(np.maximum(columns, _ROUNDING))
    by_arm = np.array([sample.sums(sample.arm, arms, values, logged) for values in logs])
    gain = by_arm - by_arm.diagonal()
    gain = gain + gain.T
    if gain.max() < math.log(arms * (arms - 1) / 2 / (100 * TOO_UNLIKELY)):
        return ""
    first, second = (sample.arms.names[k] for k in np.unravel_index(gain.argmax(), gain.shape))
    return f"They would fit far better with those of the arms {first} and {second} exchanged."


def _refuse_counts(found: str, advice: str) -> None:
    if found:
        raise InputError(
            f"probabilities() could not have produced the data. {found} {advice} Also check that "
            "no assigned unit was left out.",
            Code.BAD_DATA,
        )
