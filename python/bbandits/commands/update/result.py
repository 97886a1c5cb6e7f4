"""What the live commands return: the table and the stored results."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.io.column import Column, Table, number_column
from bbandits.io.files import PathLike, Saved
from bbandits.io.names import find_name
from bbandits.io.outcomes import Coding
from bbandits.io.overlay import Overlay
from bbandits.io.source import numbers
from bbandits.io.stored import StoredTable
from bbandits.io.text_cells import TextCells, as_written
from bbandits.io.write import save
from bbandits.live.columns import KEY, STRATUM, STRATUM_NAME, TEXTS
from bbandits.live.field import Intake
from bbandits.live.ledger import Ledger
from bbandits.live.records import Batch, Plan
from bbandits.live.roster import by_label, identifiers, spelled
from bbandits.live.rows import firsts
from bbandits.live.strata import LastingStrata
from bbandits.model.stopping import Reason, Status
from bbandits.result import Matrix, Result, Stored, numbered

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class LiveResult(Result):
    source: Table  # the user's data, before the command
    ledger: Ledger
    batches: Sequence[Batch]
    reward: Column
    _: KW_ONLY
    status: Status
    stop: Plan | None = None
    intake: Intake | None = None
    notes: Sequence[str] = ()  # on how the outcomes were read
    coding: Coding = Coding()  # noqa: RUF009
    saved: Sequence[Saved] = ()

    def changes(self) -> list[tuple[Column, Ints]]:
        """The columns to write, each with the rows in which it is new."""
        return list(self._changes)

    @cached_property
    def _changes(self) -> list[tuple[Column, Ints]]:
        changes = list(self.ledger.changes())
        if self.intake and len(rows := np.union1d(self.intake.new, self.intake.amended)):
            # Without its labels, which the user's column keeps.
            changes.insert(0, (replace(self.intake.reward, value_labels={}), rows))
        return changes

    def changed_table(self) -> Table:
        taken_in = [self.intake.reward] if self.intake else []
        return Overlay(self.source, [*(column for column, _ in self.changes()), *taken_in])

    def _stored_table(self) -> StoredTable:
        assert isinstance(self.source, StoredTable)
        return self.source.with_columns(column for column, _ in self.changes())

    def _converted(self) -> StoredTable:
        """For another format, in which each column with a role must take that role's type."""
        table, setup = self._stored_table(), self.ledger.setup
        typed = []
        # Under missing() or success(), the user's own codes and words stay.
        for name in ([self.reward.name] if self.coding == Coding() else []) + self.ledger.names:
            if name not in TEXTS and isinstance(cells := as_written(table, name), TextCells):
                values = self.reward.values if name == self.reward.name else numbers(table, name)
                typed.append(number_column(cells.name, values))
        for name in filter(None, (setup.id, setup.cluster, *(setup.strata or ()))):
            own = find_name(table.names, name)
            if own and isinstance(as_written(table, own), TextCells):
                column, texts = table.column(own), identifiers(table, own)
                if not column.is_text and (spelled(column) != texts).any():  # as of 1.10
                    typed.append(Column(own, texts))
        return table.with_columns(typed)

    def for_saving(self, path: PathLike) -> StoredTable:
        table, suffix = self._stored_table(), Path(path).suffix.lower()
        if suffix in table.suffixes:
            return table
        table, name = self._converted(), find_name(table.names, self.ledger.setup.id or KEY)
        if name and suffix != ".dta" and table.column(name).value_labels:  # which are the ids
            return table.with_columns([by_label(table.column(name))])
        return table

    def columns(self) -> list[Column]:
        if isinstance(self.source, StoredTable):
            return self._converted().columns()
        table = self.changed_table()
        return [table.column(name) for name in table.names]

    def with_labels(self) -> list[Column]:
        """Labels in place of codes, except where an update must read the numbers back."""
        columns = self.columns()
        names = [column.name for column in columns]
        numeric = {find_name(names, name) for name in (self.reward.name, *self.ledger.names)}
        return [column if column.name in numeric else by_label(column) for column in columns]

    def to_frame(self) -> "pd.DataFrame":
        """The whole table. The user's own columns, types and index are as they came."""
        return self._converted().to_frame()

    def save(self, path: str | Path, replace: bool = False) -> Saved:
        return save(self.for_saving(path), path, replace)

    def stored(self) -> dict[str, Stored]:
        setup, arms = self.ledger.setup, self.ledger.setup.arms
        stripe, labels = numbered("arm", arms), setup.labels
        stored: dict[str, Stored] = {
            "N": len(self.ledger.table),
            "N_assigned": int(self.ledger.assigned.sum()),
            "arms": arms,
            "format": self.ledger.format.VERSION,
            "seed": setup.seed,
            "arm_labels": Matrix(np.arange(arms, dtype=float)[:, None], stripe, ["arm"], labels),
            **stored_ending(self.status),
        }
        if not self.batches:
            return stored
        plan, rows, shares = self.batches[-1]
        stored |= {"seed": plan.seed, "policy": plan.policy, "current_batch": plan.batch - 1}
        stored["counts"] = Matrix(self._count(rows)[:, None], stripe, ["units"], labels)
        if shares is not None:
            stored["probabilities"] = by_arm_and_stratum(*self._last_shares(), labels)
        if plan.active:
            active = np.array(plan.active, float)[:, None]
            stored["active_arms"] = Matrix(active, [stripe[k] for k in plan.active], ["arm"])
        return stored

    def _count(self, rows: Ints, weights: Floats | None = None) -> Floats:
        return np.bincount(self.ledger.arms(rows), weights, self.ledger.setup.arms).astype(float)

    def _last_shares(self) -> tuple[Floats, list[str] | None]:
        """Strata x arms, with the strata's names where the batch was targeted.

        Where each unit had its own, these are their means.
        """
        plan, rows, shares = self.batches[-1]
        assert shares is not None
        if plan.by_unit and self.ledger.personal is not None:
            shares = self.ledger.personal[: shares.shape[1], rows].mean(axis=1)[None]
        shares = np.pad(shares, [(0, 0), (0, self.ledger.setup.arms - shares.shape[1])])
        if not plan.targeted:
            return shares, None
        strata = LastingStrata.of(self.ledger[STRATUM_NAME], rows)
        heads = rows[firsts(strata.number[rows])]
        return shares[self.ledger[STRATUM][heads].astype(np.intp) - 1], strata.names


def by_arm_and_stratum(
    values: Floats,
    strata: Sequence[str] | None,
    arms: Sequence[str] | None,
    what: str = "probability",
) -> Matrix:
    """From strata x arms. Where the strata share their values, there is one column."""
    columns = numbered("stratum", len(strata)) if strata else [what]
    return Matrix(values.T, numbered("arm", values.shape[1]), columns, arms, strata)


def stored_ending(status: Status) -> dict[str, Stored]:
    return {"stopped": int(status.ended[0]), "stop_reason": Reason(status.reason[0]).name.lower()}
