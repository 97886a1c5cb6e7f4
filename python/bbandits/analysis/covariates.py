"""Reads covariates into one matrix of numbers, whatever their kinds and their gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bbandits.analysis.columns import baseline_variables, when_assigned
from bbandits.arrays import Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.inference.balance import follows_the_arm
from bbandits.inference.constants import FEWEST_FOR_AN_ID
from bbandits.io.text_cells import factorized
from bbandits.model.sample import Sample
from bbandits.model.units import Units

MOST_COLUMNS, MOST_NUMBERS = 3000, 10**9


@dataclass(frozen=True, eq=False)
class Covariates:
    """A number has one column, of mean 0 and variance 1, in which a gap is 0.

    A category has a column for each of its values, and a number with gaps one that marks them.
    Those are only centred, so that each variable weighs about the same in a ridge regression.
    """

    columns: Floats  # columns x randomization units
    variables: dict[str, list[int]]  # each one's columns
    centres: Floats
    scales: Floats
    notes: list[str]

    @property
    def matrix(self) -> Floats:
        return self.columns.T

    @property
    def unstandardized(self) -> Floats:
        return self.matrix * self.scales + self.centres

    @classmethod
    def read(cls, units: Units, option: str, typed: Sequence[str]) -> "Covariates":
        variables, notes = _usable(units, baseline_variables(units, option, typed))
        widths = {x: v.max() + 1 if v.dtype != float else 1 for x, v in variables.items()}
        gappy = [x for x, v in variables.items() if v.dtype == float and np.isnan(v).any()]
        shape = sum(widths.values()) + len(gappy), len(units.sample.cell)
        if shape[0] > MOST_COLUMNS or shape[0] * shape[1] > MOST_NUMBERS:
            widest = max(widths, key=widths.__getitem__)
            raise InputError(
                f"{option} takes at most {MOST_COLUMNS:,} numbers and categories, and "
                f"{MOST_NUMBERS:,} for all units together; these are {shape[0]:,} for each of "
                f"{shape[1]:,} units, of which {widest} has {widths[widest]:,}"
            )
        found = cls(np.empty(shape), {}, np.zeros(shape[0]), np.ones(shape[0]), notes)
        for k, (name, values) in enumerate(_columns(variables, gappy)):
            found._fill(k, when_assigned(units, values), units.sample.weight, values.dtype == float)
            found.variables.setdefault(name, []).append(k)
        if gappy:
            lacking = np.any([np.isnan(variables[name]) for name in gappy], axis=0)
            notes.append(
                f"Units that lack {' or '.join(gappy)} are kept, with its mean and a mark that it "
                f"is missing: {units.count(lacking):,}."
            )
        return found

    def refuse_later(self, sample: Sample) -> None:
        """Adjusting for what the arms changed would take away part of their effects."""
        if not self.variables:
            return
        follows = follows_the_arm(self.matrix, sample.block, sample.arm, sample.weight)
        for name, columns in self.variables.items():
            if follows[columns].any():
                raise InputError(
                    f"covariates() must be known before assignment, but {name} differs between "
                    "the arms far beyond chance. If it is take-up, use takeup(); if the arms' "
                    "probabilities depended on it, give strata() or probabilities()",
                    Code.BAD_DATA,
                )

    def _fill(self, k: int, values: Floats, weight: Floats | None, is_scaled: bool) -> None:
        column, gaps = self.columns[k], np.isnan(values)
        weight = ~gaps if weight is None else weight * ~gaps
        column[:] = np.where(gaps, 0, values)
        self.centres[k] = column @ weight / max(weight.sum(), 1)
        column -= self.centres[k]
        column[gaps] = 0
        if is_scaled and (largest := np.abs(column).max()) > 1e-12 * abs(self.centres[k]):
            self.scales[k] = largest * np.sqrt(np.square(column / largest) @ weight / weight.sum())
            column /= self.scales[k]
        elif is_scaled:
            column[:] = 0  # a constant, and the rounding error of its mean


def _usable(
    units: Units, variables: dict[str, NDArray[Any]]
) -> tuple[dict[str, NDArray[Any]], list[str]]:
    """Numbers stay doubles, and categories become codes from 0."""
    usable, notes = {}, []
    for name, values in variables.items():
        if values.dtype != float:
            values = _codes(values)
        elif np.isnan(values).all():
            raise InputError(f"the covariate {name} is missing for every unit", Code.BAD_DATA)
        if name == units.people.id_name or (values.dtype != float and _are_ids(units, values)):
            notes.append(f"{name} is an id, which cannot predict an outcome, and is left out.")
            continue
        if values.dtype == float and _are_numbered(values):
            notes.append(f"{name} numbers the units, as an id does. It is taken as an amount.")
        usable[name] = values
    return usable, notes


def _codes(texts: NDArray[Any]) -> Ints:
    return np.asarray(factorized(texts.tolist())[1], np.intp)


def _are_ids(units: Units, codes: Ints) -> bool:
    """Whether no two randomization units share a category."""
    own = units.heads(codes)
    is_one_each = units.weight is None or units.clusters is not None
    return is_one_each and len(own) >= FEWEST_FOR_AN_ID and np.bincount(own).max() == 1


def _are_numbered(values: Floats) -> bool:
    if not FEWEST_FOR_AN_ID <= len(values) - 1 <= np.ptp(values) <= 2 * len(values):
        return False
    return not (values % 1).any() and len(np.unique(values)) == len(values)


def _columns(
    variables: dict[str, NDArray[Any]], gappy: list[str]
) -> Iterator[tuple[str, NDArray[Any]]]:
    for name, values in variables.items():
        if values.dtype == float:
            yield name, values
        else:
            yield from ((name, values == code) for code in range(values.max() + 1))
    yield from ((name, np.isnan(variables[name])) for name in gappy)
