"""Subgroups of the units, within each of which the contrasts are tested."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from bbandits.analysis.columns import groups_of
from bbandits.analysis.families import Family
from bbandits.arrays import Ints, ratio
from bbandits.errors import Code, InputError
from bbandits.inference.subgroups import in_subgroups
from bbandits.io.levels import read_groups
from bbandits.model.sample import Sample, Strata
from bbandits.model.units import Units

MOST_SUBGROUPS = 100
_LEVEL = 0.001  # at which the subgroups are taken to have had probabilities of their own


@dataclass(frozen=True, eq=False)
class Subgroups:
    column: str
    names: list[str]
    codes: list[int]  # by which e(b) names them
    sample: Sample  # whose strata are the design's, divided by the subgroups
    of_strata: Ints  # each one's subgroup; -1 where the column is missing
    were_assigned_apart: bool

    @classmethod
    def read(cls, units: Units, sample: Sample, column: str) -> "Subgroups":
        groups = groups_of(units, "over()", [column])
        names = [name for name in groups.names if name]
        if not 2 <= len(names) <= MOST_SUBGROUPS:
            raise InputError(
                f"over() takes from 2 to {MOST_SUBGROUPS} subgroups, and {column} has "
                f"{len(names):,}",
                Code.BAD_DATA,
            )
        key = (sample.strata.within(groups) if sample.strata else groups).number
        keys, number = np.unique(key, return_inverse=True)
        own = keys % groups.groups
        divided = sample.stratified(Strata(number, len(keys)), sample.by_stratum)
        apart = _shares_differ(sample, divided, keys // groups.groups)
        divided = replace(divided, by_stratum=True) if apart else divided
        return cls(
            column,
            names,
            _codes(units, column, names),
            divided,
            np.where(own < len(names), own, -1),
            apart,
        )

    def divide(self, family: Family) -> Family:
        identifiers = [f"{name}_g{code}" for code in self.codes for name in family.identifiers]
        return family.divided(
            in_subgroups(family.contrasts, self.of_strata),
            identifiers,
            [f"{self.column} = {name}" for name in self.names],
        )


def _codes(units: Units, column: str, names: list[str]) -> list[int]:
    """The column's own where those can stand in a name, and else the positions from 1."""
    levels = read_groups(units.table, column)[0]
    codes = levels.codes[np.isin(levels.names, names)]
    fits = len(codes) == len(names) and codes.min() >= 0 and codes.max() < 1e9
    if fits and not (levels.is_text or (codes % 1).any()):
        return list(map(int, codes))
    return list(range(1, len(names) + 1))


def _shares_differ(whole: Sample, divided: Sample, stratum: Ints) -> bool:
    """Pearson's test that, in each batch and stratum, the subgroups got the arms in one ratio."""
    shares = ratio(whole.assigned, whole.assigned.sum(axis=2, keepdims=True))[:, stratum]
    sizes = divided.assigned.sum(axis=2, keepdims=True)
    expected = np.nan_to_num(sizes * shares)
    statistic = np.nansum(ratio(np.square(divided.assigned - expected), expected))
    starts = np.flatnonzero(np.diff(stratum, prepend=-1))
    groups = np.zeros(whole.shape[:2])
    groups[:, stratum[starts]] = np.add.reduceat(sizes[..., 0] > 0, starts, axis=1, dtype=int)
    arms, units = (whole.assigned > 0).sum(axis=2), whole.assigned.sum(axis=2)
    # In a small batch the statistic's mean exceeds its degrees of freedom by this factor.
    df = (np.maximum(groups - 1, 0) * (arms - 1) * units / np.maximum(units - 1, 1)).sum()
    return bool(df > 0 and special.chdtrc(df, statistic) < _LEVEL)
