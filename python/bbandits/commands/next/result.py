"""What bbandits_next returns: the probabilities, also as whole percents."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bbandits.arrays import Floats
from bbandits.commands.update.reports import (
    describe,
    describe_rule,
    outcome_columns,
    strata_table,
)
from bbandits.commands.update.result import by_arm_and_stratum
from bbandits.io.column import Column
from bbandits.live.platform.allocate import HIGHEST_DRAW, ranges, whole_parts
from bbandits.live.platform.export import Export
from bbandits.live.platform.log import Entry
from bbandits.result import Matrix, Result, Stored, numbered
from bbandits.text import number, plural, table

_ANY_OTHER = "(any other)"


@dataclass(frozen=True, repr=False, eq=False)
class NextBatch(Result):
    export: Export
    entries: Sequence[Entry]  # the last is this batch's
    notes: Sequence[str]

    @property
    def _strata(self) -> list[str]:
        return list(filter(None, self.export.strata))

    @property
    def _shares(self) -> Floats:
        """A row for each stratum that has been seen, and last one for any other."""
        return np.array([self.entries[-1].shares_of(name) for name in (*self._strata, _ANY_OTHER)])

    @property
    def _ranges(self) -> list[list[str]]:
        return [
            [f"{first}-{last}" if first <= last else "none" for first, last in own]
            for own in np.stack(ranges(self._shares), axis=2).tolist()
        ]

    def report(self) -> str:
        entry, export = self.entries[-1], self.export
        plan, sums = entry.plan, export.cells.map(lambda part: part.sum(axis=(0, 1)))
        columns = {"Arm": list(entry.arms)}
        if export.batches:
            columns |= outcome_columns(export.assigned.sum(axis=(0, 1)), sums.count, sums.total)
        if plan.stop:
            lines = ["There is no next batch, because the experiment has stopped."]
        else:
            lines = [f"Probabilities for batch number {plan.batch}"]
            if export.batches:
                rows = plural(len(export.rows), "row")
                lines[0] += f", after {rows} up to batch {export.batches[-1]}"
            lines.append(describe(plan, len(entry.arms)))
        by_stratum = not plan.stop and plan.targeted and self._strata
        if not (plan.stop or by_stratum):
            columns["Probability"] = list(map(number, self._shares[-1]))
            columns["Percent"] = list(map(str, whole_parts(self._shares)[-1]))
            columns["Range"] = self._ranges[-1]
        lines.append(table(list(columns), zip(*columns.values(), strict=True)))
        if by_stratum:
            lines += ["Percents in each stratum, with the probabilities:", self._by_stratum()]
            shown = strata_table([*self._strata, _ANY_OTHER], entry.arms, self._ranges)
            lines += ["Ranges in each stratum:", shown]
        if not plan.stop:
            lines.append(
                f"Draw a whole number from 1 to {HIGHEST_DRAW} for each person. Its range gives "
                "the arm."
            )
        decisions = [sentence for each in self.entries for sentence in each.decisions]
        lines += describe_rule([each.plan for each in self.entries], decisions)
        if plan.stopping and entry.planned is None and not plan.stop:
            lines.append("Note: state the number of batches that you plan in looks().")
        return "\n".join([*lines, *self.notes])

    def _by_stratum(self) -> str:
        cells = [
            [f"{percent} ({number(share)})" for share, percent in zip(*row, strict=True)]
            for row in zip(self._shares, whole_parts(self._shares), strict=True)
        ]
        return strata_table([*self._strata, _ANY_OTHER], self.entries[-1].arms, cells)

    def _seen(self) -> tuple[Floats, list[str]]:
        """Without the row for any other stratum, unless that is the only one."""
        return (self._shares[:-1] if self._strata else self._shares), self._strata

    def columns(self) -> list[Column]:
        arms = np.array(self.entries[-1].arms, object)
        shares, strata = np.zeros((0, len(arms))), list[str]()
        if not self.entries[-1].plan.stop:
            shares, strata = self._seen()
        first, last = _ends(shares)
        groups = [Column("stratum", np.array(strata, object).repeat(len(arms)), "Stratum")]
        return [
            *(groups if strata else []),
            Column("arm", np.tile(arms, len(shares)), "Arm"),
            Column("probability", shares.ravel(), "Probability in the next batch"),
            Column("percent", whole_parts(shares).ravel(), "The same in whole percents"),
            Column("low", first.ravel(), "First number of the arm's range", whole=True),
            Column("high", last.ravel(), "Last number of the arm's range", whole=True),
        ]

    def stored(self) -> dict[str, Stored]:
        plan, arms = self.entries[-1].plan, self.entries[-1].arms
        stored: dict[str, Stored] = {
            "N": len(self.export.rows),
            "arms": len(arms),
            "batches": len(self.export.batches),
            "policy": plan.policy,
            "stopped": int(plan.stop is not None),
            "stop_reason": plan.stop or "none",
        }
        if plan.stop:
            return stored
        shares, strata = self._seen()
        stored["probabilities"] = by_arm_and_stratum(shares, strata, arms)
        stored["percent"] = by_arm_and_stratum(whole_parts(shares), strata, arms, "percent")
        stored["ranges"] = _range_matrix(shares, strata, arms)
        if plan.targeted:
            stored["new_stratum"] = by_arm_and_stratum(self._shares[-1:], None, arms)
        return stored


def _ends(shares: Floats) -> Floats:
    """2 x strata x arms, and missing for an arm that has no chance."""
    first, last = ranges(shares)
    return np.where(first <= last, [first, last], np.nan)


def _range_matrix(shares: Floats, strata: Sequence[str], arms: Sequence[str]) -> Matrix:
    ends = ("low", "high")
    names = [f"{end}{s + 1}" for s in range(len(strata)) for end in ends] or list(ends)
    labels = [f"{stratum}: {end}" for stratum in strata for end in ends] or None
    values = _ends(shares).T.reshape(len(arms), -1)
    return Matrix(values, numbered("arm", len(arms)), names, arms, labels)
