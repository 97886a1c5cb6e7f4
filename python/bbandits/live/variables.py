"""A table's covariates and moderators, and each batch's model.

A unit's values are logged when an update first needs them, and never change. So the user's columns
may be corrected, respelt or dropped, and every past batch still verifies.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.io.levels import read_groups
from bbandits.io.names import find_name
from bbandits.io.source import as_numbers
from bbandits.io.spelling import plain_spellings
from bbandits.io.text_cells import TextCells, as_written
from bbandits.io.variables import FACTOR, read_variables
from bbandits.live.columns import AT_FIRST, MODEL, PLACE, VALUES
from bbandits.live.formats import version3
from bbandits.live.ledger import RESTORE, Ledger
from bbandits.live.records import Batch, Plan
from bbandits.live.rows import commonest_pairs
from bbandits.policies.linear.encoding import MOST_COLUMNS, Encoding
from bbandits.policies.linear.unit_model import UnitModel, check_size

_LONGEST_CELL = 32_000  # characters, so that a batch of one row still fits a spreadsheet


class LoggedVariables:
    """The first batch has no model, and its rows hold the encoding instead."""

    def __init__(self, ledger: Ledger, batches: Sequence[Batch]) -> None:
        self.ledger, self.home = ledger, batches[0].rows if batches else None
        self.encoding = Encoding(())
        self.unknown: Counter[str] = Counter()  # of the values that this command has logged
        try:
            if self.home is not None and (text := self._text(self.home)):
                self.encoding = Encoding.from_text(text)
            self.codes, self.held = version3.unpacked(ledger[VALUES], len(self.encoding.variables))
            if any(set(batch.plan.variables) - set(self.encoding.names) for batch in batches):
                raise ValueError
        except (IndexError, ValueError):
            raise _edited() from None

    def _in_order(self, rows: Ints) -> Ints:
        return rows[np.argsort(self.ledger[PLACE][rows], kind="stable")]

    def _text(self, rows: Ints) -> str:
        pieces = self.ledger[MODEL]
        return version3.joined(pieces[self._in_order(rows[pieces[rows] != AT_FIRST[MODEL]])])

    def _write(self, rows: Ints, text: str) -> None:
        pieces, rows = version3.in_pieces(text, len(rows)), self._in_order(rows)
        self.ledger.put(MODEL, rows[self.ledger[MODEL][rows] != AT_FIRST[MODEL]], AT_FIRST[MODEL])
        self.ledger.put(MODEL, rows[: len(pieces)], pieces)

    def model(self, batch: Batch) -> UnitModel:
        try:
            model = UnitModel.from_text(self._text(batch.rows))
        except (IndexError, ValueError):
            raise _edited() from None
        if len(model.mean) != 1 + self._width(batch.plan.moderators or ()):
            raise _edited()
        return model

    def log_model(self, rows: Ints, model: UnitModel) -> None:
        self._write(rows, model.text())

    def matrix(self, names: Sequence[str], rows: Ints) -> Floats:
        """Rows x the model's columns, in which a missing value is 0, the average."""
        codes, columns = self.codes[rows].T, []
        for at in map(self.encoding.names.index, names):
            code, (_, centres, scale, levels) = codes[at], self.encoding.variables[at]
            if levels:
                is_level = code == np.arange(1, len(centres) + 1)[:, None]
                values = (is_level - np.array(centres)[:, None]) / scale
            else:
                values = (code[None] - version3.ZERO) / version3.STEPS
            columns.append(values * (code > 0))
        return np.concatenate(columns).T

    def moderators(self, names: Sequence[str], plan: Plan, rows: Ints) -> Floats:
        """Of a batch's units, or else its clusters' means over the members that they began with."""
        if not self.ledger.setup.cluster:
            return self.matrix(names, rows)
        rows = self._in_order(rows[self.ledger[PLACE][rows] <= plan.last])
        cluster = self.ledger.units(rows)[0]
        sums = [np.bincount(cluster, column) for column in self.matrix(names, rows).T]
        return (np.array(sums) / np.bincount(cluster)).T  # type: ignore[no-any-return]

    def drawn_arms(self, batch: Batch) -> Ints:
        """By the batch's logged model. The ledger gets each row's probabilities."""
        plan, rows, _ = batch
        shares = self.model(batch).probabilities(self.moderators(plan.moderators or (), plan, rows))
        unit, keys = self.ledger.units(rows)
        self.ledger.put_personal(rows, shares[unit])
        return version3.draw_each(plan, shares, keys)[unit]

    def _width(self, names: Sequence[str]) -> int:
        return sum(len(x.centres) for x in self.encoding.variables if x.name in names)

    def learn_of(self, plan: Plan) -> None:
        """Encode those that are new by the whole roster, and refuse more than the model takes."""
        for option, names in (("moderators", plan.moderators), ("covariates", plan.covariates)):
            table, old = self.ledger.table, self.encoding
            if new := [name for name in names or () if name not in old.names]:
                values = {name: read_variables(table, [name]).popitem()[1] for name in new}
                self.encoding = Encoding(old.variables + Encoding.of(values, option).variables)
                self.codes = np.pad(self.codes, [(0, 0), (0, len(new))])
            if (width := self._width(names or ())) > MOST_COLUMNS[option]:
                raise InputError(
                    f"{option}() takes at most {MOST_COLUMNS[option]} columns, one for each number "
                    f"and for each level of a category, but gives {width:,}",
                    Code.BAD_DATA,
                )
        check_size(self.ledger.setup.arms, self._width(plan.moderators or ()))
        if len(self.encoding.text()) > _LONGEST_CELL:
            raise InputError(
                f"the names and levels of all the covariates and moderators so far must fit into "
                f"{_LONGEST_CELL:,} characters: shorten the levels",
                Code.BAD_DATA,
            )

    def log(self, plan: Plan, rows: Ints) -> None:
        """Whatever these rows lack. A variable that is no longer in use is logged as missing."""
        if not len(rows):
            return
        if self.home is None:
            self.home = rows
        if self._text(self.home) != self.encoding.text():
            self._write(self.home, self.encoding.text())
        for at, variable in enumerate(self.encoding.variables):
            lacking = rows[self.held[rows] <= at]
            if len(lacking) and variable.name in plan.variables:
                self.codes[lacking, at] = codes = self._read(at, variable, lacking)
                self.unknown[variable.name] += int((codes == 0).sum())
        rows = rows[self.held[rows] < len(self.encoding.variables)]
        self.held[rows] = len(self.encoding.variables)
        self.ledger.put(VALUES, rows, version3.packed(self.codes[rows]))

    def _read(self, at: int, variable: Any, rows: Ints) -> Ints:
        """Nothing that a cell holds stops the update: what cannot be read counts as missing."""
        from bbandits.io.numerals import read_numerals

        table, (term, centres, scale, levels) = self.ledger.table, variable
        name = find_name(table.names, term if term in table.names else term.removeprefix(FACTOR))
        if name is None:
            raise InputError(
                f"{term} is gone or renamed, but the policy reads it: bring it back, or list the "
                "others in covariates() or moderators()",
                Code.NOT_FOUND,
            )
        cells = as_written(table, name)
        if levels:
            return self._as_before(at, name, levels, rows)
        if isinstance(cells, TextCells):
            values, unread, _ = read_numerals(cells)
        else:
            values, unread = np.asarray(cells.values, float), np.zeros(len(table), bool)
            with suppress(InputError):  # for an infinite value
                values = as_numbers(table, cells)
        codes = version3.number_codes((values[rows] - centres[0]) / scale)
        if unread[rows].any():
            codes[unread[rows]] = self._as_before(at, name, (), rows[unread[rows]])
        return codes

    def _as_before(self, at: int, name: str, levels: Sequence[str], rows: Ints) -> Ints:
        """A value that names no level, as when an export has put labels in place of codes, gets
        the code of the logged units that now have that value.
        """
        found, group = read_groups(self.ledger.table, name, check_spellings=False)
        code = np.zeros(len(found) + 1, np.int16)  # the last is for a missing value
        is_logged = (self.codes[:, at] > 0) & (group >= 0)
        groups, codes = commonest_pairs(group[is_logged], self.codes[is_logged, at])
        distinct, first = np.unique(groups, return_index=True)
        code[distinct] = codes[first]
        for own, logged in (
            (plain_spellings(found.names), plain_spellings(levels)),
            (found.names, levels),
        ):
            place = {level: k for k, level in enumerate(logged, 1)}
            code[:-1] = [
                place.get(x, before) for x, before in zip(own, code[:-1].tolist(), strict=True)
            ]
        return code[group[rows]]


def _edited() -> InputError:
    return InputError(f"{MODEL} or {VALUES} has been edited; {RESTORE}", Code.BAD_DATA)
