"""Subgroups of the units, within each of which the contrasts are tested."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from bbandits.analysis.columns import groups_of
from bbandits.analysis.families import Family
from bbandits.arrays import Bools, Ints, ratio
from bbandits.errors import Code, InputError
from bbandits.inference.constants import SUBGROUPS_APART
from bbandits.inference.subgroups import in_subgroups
from bbandits.io.levels import read_groups
from bbandits.model.contrasts import Contrasts
from bbandits.model.sample import Sample, Strata
from bbandits.model.units import Units

MOST_SUBGROUPS = 100


@dataclass(frozen=True, eq=False)
class Subgroups:
    column: str
    names: list[str]
    codes: list[int]  # by which e(b) names them
    sample: Sample  # the first outcome's, whose strata are the design's, divided by the subgroups
    of_strata: Ints  # each one's subgroup; -1 where the column is missing
    were_assigned_apart: bool

    @classmethod
    def read(cls, units: Units, sample: Sample, column: str) -> "Subgroups":
        groups = groups_of(units, "over()", [column])
        names = _names(column, groups)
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
        contrasts = in_subgroups(family.contrasts, self.of_strata)
        return _divided(family, contrasts, self.column, self.names, self.codes)


@dataclass(frozen=True, eq=False)
class WithinClusters:
    """Subgroups that cut across clusters. The means of each one's people are an outcome."""

    column: str
    names: list[str]
    codes: list[int]
    members: list[Bools]

    @classmethod
    def read(cls, units: Units, column: str) -> "WithinClusters | None":
        if units.clusters is None:
            return None
        groups = groups_of(replace(units, clusters=None), "over()", [column])
        apart = groups.number != units.members(units.heads(groups.number))
        if not (apart & units.clusters.at_assignment).any():
            return None
        names = _names(column, groups)
        members = [groups.number == k for k in range(len(names))]
        return cls(column, names, _codes(units, column, names), members)

    def divide(self, family: Family) -> Family:
        contrasts = family.contrasts[np.tile(np.arange(len(family.contrasts)), len(self.names))]
        return _divided(family, contrasts, self.column, self.names, self.codes)


def _names(column: str, groups: Strata) -> list[str]:
    names = [name for name in groups.names if name]
    if not 2 <= len(names) <= MOST_SUBGROUPS:
        raise InputError(
            f"over() takes from 2 to {MOST_SUBGROUPS} subgroups, and {column} has {len(names):,}",
            Code.BAD_DATA,
        )
    return names


def _divided(
    family: Family, contrasts: Contrasts, column: str, names: list[str], codes: list[int]
) -> Family:
    identifiers = [f"{name}_g{code}" for code in codes for name in family.identifiers]
    return family.divided(contrasts, identifiers, [f"{column} = {name}" for name in names])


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
    return bool(df > 0 and special.chdtrc(df, statistic) < SUBGROUPS_APART)
