"""The reports of a live experiment: at its start, after an update, and after a check."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bbandits.arrays import Floats, Ints, ratio
from bbandits.commands.update.result import LiveResult
from bbandits.io.column import Column
from bbandits.io.stored import StoredTable
from bbandits.live.columns import BATCH, CLUSTER, PLACE
from bbandits.live.field import listed_ids
from bbandits.live.records import GIVEN, Batch, Plan, decided, last_rule
from bbandits.live.rows import named
from bbandits.live.table import Progress
from bbandits.text import number, plural, table

_MOST_STRATA_SHOWN = 50


def describe(plan: Plan, arms: int) -> str:
    parts = [plan.describe(arms)]
    if plan.binary:
        parts.append("0/1 outcomes")
    if plan.minimize:
        parts.append("lower is better")
    return ", ".join(parts)


def describe_rule(plans: Sequence[Plan], decisions: Sequence[str]) -> list[str]:
    """The stopping rule, and what it has decided so far."""
    rule = plans[-1].stopping
    lines = [f"Stopping rule: {rule.describe()}." if rule else "", *decisions]
    if len(plans) > 1 and plans[-2].stopping not in (None, rule):
        lines.append(
            "Note: the stopping rule has changed. It holds its error rate only if the results "
            "had no say in that."
        )
    return list(filter(None, lines))


def strata_table(strata: Sequence[str], arms: Sequence[str], cells: Sequence[Sequence[str]]) -> str:
    rows = [(name, *own) for name, own in zip(strata, cells, strict=True)]
    shown = table(("Stratum", *arms), rows[:_MOST_STRATA_SHOWN])
    if len(rows) > _MOST_STRATA_SHOWN:
        shown += f"\nThe stored results hold all {len(rows):,} strata."
    return shown


def outcome_columns(assigned: Floats, count: Floats, total: Floats) -> dict[str, list[str]]:
    return {
        "Outcomes": _whole(count),
        "Pending": _whole(assigned - count),
        "Mean": list(map(number, ratio(total, count))),
    }


@dataclass(frozen=True, repr=False, eq=False)
class _Reported(LiveResult):
    def _arms_table(self, columns: dict[str, list[str]]) -> str:
        setup = self.ledger.setup
        arms = {"Label": list(setup.labels)} if setup.labels else {}
        codes = {"Arm": [str(k + 1) for k in range(setup.arms)]}
        codes["From 0"] = [str(k) for k in range(setup.arms)]
        columns = arms | codes | columns
        return table(list(columns), zip(*columns.values(), strict=True), left=len(arms))

    def _known(self, rows: Ints) -> dict[str, list[str]]:
        seen = rows[~np.isnan(self.reward.values[rows])]
        total = self._count(seen, self.reward.values[seen])
        return outcome_columns(self._count(rows), self._count(seen), total)

    def _assigned(self, rows: Ints) -> dict[str, list[str]]:
        shares, strata = self._last_shares()
        shown = {} if strata else {"Probability": list(map(number, shares[0]))}
        if self.batches[-1].plan.by_unit and self.ledger.personal is not None:
            own = self.ledger.personal[:, rows]
            ends = {"Lowest": own.min(axis=1), "Highest": own.max(axis=1)}
            shown |= {name: list(map(number, end)) for name, end in ends.items()}
        return shown | {"Assigned now": _whole(self._count(rows))}

    def _rule(self) -> list[str]:
        setup = self.ledger.setup
        plans = [batch.plan for batch in self.batches] + ([self.stop] if self.stop else [])
        names = setup.labels or [f"{k + 1} ({k} from 0)" for k in range(setup.arms)]
        rule = last_rule(plans)
        return describe_rule(plans, decided(rule, self.status, names)) if rule else []

    def _closing(self) -> list[str]:
        waiting = ~self.ledger.assigned
        planned = np.unique(self.ledger[BATCH][waiting & self.ledger.filled(BATCH)])
        line = f"Still to assign: {plural(int(waiting.sum()), 'unit')}"
        line += f" in {plural(len(planned), 'batch')}." if len(planned) else "."
        if self.stop:
            line = f"Left without an arm: {plural(int(waiting.sum()), 'unit')}."
        lines = [line if waiting.any() else "Every unit has its arm."]
        places = self.ledger[PLACE][self.ledger.filled(PLACE)]
        if (left := int(places.max()) - len(places)) > 0:
            lines.append(f"Deleted from the roster so far: at least {plural(left, 'unit')}.")
        return lines + list(self.notes) + [saved.report() for saved in self.saved]

    def _taken_in(self) -> list[str]:
        if not (intake := self.intake):
            return []
        lines = [
            f"Outcomes from {intake.origin}: {len(intake.new):,} new, {intake.unchanged:,} known "
            f"already, {intake.blank:,} blank."
        ]
        if len(intake.amended):
            lines.append(
                f"Replaced by the sheet's: the outcome in {named(self.source, intake.amended)}."
            )
        if intake.unknown:
            ids = listed_ids(intake.unknown)
            lines.append(f"Note: the table does not have these ids, whose outcome is blank: {ids}.")
        return lines


def _whole(counts: Floats) -> list[str]:
    return [f"{count:,.0f}" for count in counts]


@dataclass(frozen=True, repr=False, eq=False)
class Started(_Reported):
    strata_count: int

    def changes(self) -> list[tuple[Column, Ints]]:
        return [(self.reward, np.arange(len(self.reward.values))), *super().changes()]

    def report(self) -> str:
        setup, rows = self.ledger.setup, np.flatnonzero(self.ledger.assigned)
        parts = [plural(len(self.ledger.table), "unit"), f"{setup.arms} arms"]
        parts += [("at most " if setup.sae else "") + plural(setup.batches, "batch")]
        if setup.cluster:
            clusters = len(set(self.ledger[CLUSTER].tolist()))
            parts.append(f"{plural(clusters, 'cluster')} by {setup.cluster}")
        if setup.strata:
            noun = "stratum" if self.strata_count == 1 else "strata"
            parts.append(f"{self.strata_count:,} {noun} by {' and '.join(setup.strata)}")
        lines = [f"Live experiment: {', '.join(parts)}, seed {setup.seed}"]
        if isinstance(self.source, StoredTable) and not self.source.is_whole_file:
            lines.append(f"The roster is {self.source.origin}.")
        if self.batches:
            plan = self.batches[-1].plan
            which = (
                f"Batches up to {plan.batch}" if len(self.batches) > 1 else f"Batch {plan.batch}"
            )
            given = plan.policy == GIVEN
            lines.append(f"{which} {'taken over' if given else 'assigned'}:")
            lines.append(self._arms_table(self._known(rows) if given else self._assigned(rows)))
        return "\n".join(lines + self._closing())


@dataclass(frozen=True, repr=False, eq=False)
class Updated(_Reported):
    progress: Progress

    def _new_batch(self, batch: Batch) -> list[str]:
        plan, rows, setup = batch.plan, batch.rows, self.ledger.setup
        earlier = self.ledger.assigned
        earlier[rows] = False
        lines = [
            f"Batch {plan.batch} assigned: {plural(len(rows), 'unit')}",
            f"{describe(plan, setup.arms)}, seed {plan.seed}",
            self._arms_table(self._known(np.flatnonzero(earlier)) | self._assigned(rows)),
        ]
        shares, strata = self._last_shares()
        if strata:
            arms = setup.labels or [f"Arm {k + 1}" for k in range(setup.arms)]
            lines.append("Probabilities in each stratum:")
            lines.append(strata_table(strata, arms, [list(map(number, own)) for own in shares]))
        if plan.by_unit:
            lines.append("Each unit has probabilities of its own. The table gives their means.")
        if plan.added:
            lines.append(f"Added from this batch on: {plural(plan.added, 'arm')}.")
        if plan.active:
            lines.append(f"Active arms, from 0: {' '.join(map(str, plan.active))}")
        if plan.after and not len(self.progress.arrived):
            lines.append(f"Note: no outcome has arrived since batch {plan.after} was assigned.")
        return lines

    def report(self) -> str:
        source, progress = self.ledger.table, self.progress
        lines = self._taken_in()
        if progress.batch:
            lines += self._new_batch(progress.batch)
        elif self.stop:
            lines.append("No batch was assigned, because the experiment has stopped.")
            lines.append(self._arms_table(self._known(np.flatnonzero(self.ledger.assigned))))
        lines += self._rule()
        for arm, old, new in progress.renamed:
            before = f', which was "{old}",' if old else ""
            lines.append(f'Note: arm {arm + 1}{before} is now called "{new}", in past batches too.')
        if progress.unknown:
            each = ", ".join(f"{name} in {plural(n, 'unit')}" for name, n in progress.unknown)
            lines.append(f"Note: missing or new values count as the average: {each}.")
        if progress.is_migrated:
            version = self.ledger.format.VERSION
            lines.append(
                f"Note: the table now has format version {version}, which release {version - 1} "
                "cannot read."
            )
        if len(progress.corrected):
            lines.append(
                f"Note: {self.reward.name} has changed since an update used it, in "
                f"{named(source, progress.corrected)}. The new values count from now on."
            )
        if len(progress.joined):
            lines.append(f"Joined the roster: {plural(len(progress.joined), 'unit')}.")
            into = ~np.isin(progress.joined, progress.batch.rows if progress.batch else ())
            late = progress.joined[into & self.ledger.assigned[progress.joined]]
            if len(late):
                lines.append(f"Given the arm that their cluster has: {named(source, late)}.")
        return "\n".join(lines + self._closing())


@dataclass(frozen=True, repr=False, eq=False)
class Verified(_Reported):
    corrected: Ints
    has_looked: bool = False  # after the last batch, without meeting the rule

    def report(self) -> str:
        drawn = [batch for batch in self.batches if batch.plan.policy != GIVEN]
        units = sum(len(batch.rows) for batch in drawn)
        lines = self._taken_in()
        lines += [f"Verified: {plural(units, 'assignment')} in {plural(len(drawn), 'batch')}."]
        if given := len(self.batches) - len(drawn):
            lines.append(f"Taken over from elsewhere, so not recomputed: {plural(given, 'batch')}.")
        if len(self.corrected):
            lines.append(f"Outcomes were corrected in {named(self.ledger.table, self.corrected)}.")
        lines.append(self._arms_table(self._known(np.flatnonzero(self.ledger.assigned))))
        lines += self._rule()
        if self.has_looked:
            lines.append("The stopping rule was not met at this last look.")
        return "\n".join(lines + self._closing())
