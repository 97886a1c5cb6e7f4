"""Were the arms alike before they were assigned?"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bbandits.analysis.beside import as_a_check, p_of_equal_arms
from bbandits.analysis.columns import baseline_variables, when_assigned
from bbandits.analysis.families import arm_identifiers, identifiers_or_numbers
from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import listed, named_table
from bbandits.arrays import Floats, ratio
from bbandits.errors import Code, InputError
from bbandits.inference.balance import omnibus_p, some_units, within_blocks
from bbandits.io.journal import Entry, JournalTable, Number, decimals_for, p_entry
from bbandits.io.text_cells import factorized
from bbandits.model.sample import Sample
from bbandits.progress import checkpoint
from bbandits.result import Matrix, Stored
from bbandits.text import number, wrapped

MOST_CATEGORIES = 100  # of a variable, each of which has a row
_MOST_COLUMNS_OF_ARMS = 3  # in the report; a journal's page holds twice as many


class Row(NamedTuple):
    """The arrays have a value for each arm but the reference."""

    name: str
    units: float
    mean: float
    sd: float
    p: float
    differences: Floats
    se: Floats

    @property
    def decimals(self) -> int:
        return decimals_for(self.se if np.isfinite(self.se).any() else [self.sd / 10])

    @property
    def largest(self) -> float:
        """Of the differences, in standard deviations."""
        largest = self.differences[np.nan_to_num(np.abs(self.differences), nan=-1).argmax()]
        return float(ratio(largest, self.sd))


class Balance(Question):
    def applies(self) -> bool:
        return bool(self.options.balance)

    def check(self) -> None:
        units, typed = self.experiment.units, self.options.balance or ()
        self.variables = {
            name: _coded(name, values)
            for name, values in baseline_variables(units, "balance()", typed).items()
        }

    def answer(self) -> None:
        sample, self.rows, deviations = self.experiment.sample, [], []
        some, placed = some_units(sample.block, sample.weight), None
        if self.method.by_probabilities:  # which are worked out for the batches that have outcomes
            placed, logged = (sample.sizes > 0)[sample.batch], self.experiment.logged
            if logged and logged.unlogged is not None:
                placed &= ~logged.unlogged
        for name, people in self._columns():
            checkpoint()
            values = when_assigned(self.experiment.units, people)
            values = values if placed is None else np.where(placed, values, np.nan)
            if not np.isnan(values).all():
                self.rows.append(self._row(self._sample(name, values)))
                deviations.append(within_blocks(values[some], sample.block[some], sample.weight))
        del self.variables
        p, df = np.array([row.p for row in self.rows]), np.count_nonzero(sample.by_arm.count) - 1
        self.p = omnibus_p(p, np.array(deviations), int(df))

    def _columns(self) -> Iterator[tuple[str, NDArray[Any]]]:
        """Each row of the table, with a value for each person."""
        for name, (values, categories) in self.variables.items():
            gaps = np.isnan(values)
            if not categories:
                yield name, values
            # The first of two categories would repeat the second.
            for code in range(len(categories) == 2, len(categories)):
                yield f"{name} = {categories[code]}", np.where(gaps, np.nan, values == code)
            if gaps.any():
                yield f"{name} is missing", gaps

    def _sample(self, name: str, values: Floats) -> Sample:
        experiment = self.experiment
        sample = experiment.units.sample_of(name, values)
        return sample.stratified(experiment.strata, experiment.by_stratum)

    def _row(self, sample: Sample) -> Row:
        comparison, everyone = as_a_check(self.method, sample), sample.by_arm.pooled()
        scale, tests, count = sample.scale, comparison.inference, float(everyone.count)
        assert everyone.squares is not None
        mean = scale.origin + scale.unit * float(everyone.mean)
        sd = scale.unit * float(np.sqrt(ratio(everyone.squares, count - 1)))
        p = p_of_equal_arms(comparison)
        return Row(sample.name, count, mean, sd, p, tests.estimate, tests.se)

    @property
    def _within(self) -> str:
        if self.method.by_probabilities:
            return "weighted by the inverse of the probabilities"
        return f"within batches{' and strata' * bool(self.sample.strata)}"

    def lines(self) -> Iterator[str]:
        names = self.inquiry.against_reference.names
        reference = self.sample.arms.names[self.inquiry.reference]
        yield wrapped(f"Balance: differences from arm {reference}, {self._within}")
        is_narrow = len(names) <= _MOST_COLUMNS_OF_ARMS
        header = [f"Arm {x}" if x[0].isdigit() else x[:12] for x in names]
        rows = [
            [
                *(_fixed(x, row.decimals) for x in (row.mean, row.sd)),
                *(_fixed(x, row.decimals) for x in (row.differences if is_narrow else [])),
                *([] if is_narrow else [_fixed(row.largest, 3)]),
                number(row.p),
            ]
            for row in self.rows
        ]
        header = ["Covariate", "Mean", "SD", *(header if is_narrow else ["Largest, in SDs"]), "p"]
        yield named_table(header, [row.name for row in self.rows], rows)
        if np.isfinite(self.p):
            yield f"Joint test that all of them are balanced: p = {number(self.p)}"

    def notes(self) -> Iterator[str]:
        if untested := [row.name for row in self.rows if np.isnan(row.p)]:
            yield (
                "There is no test of balance for what does not vary where the arms are compared: "
                f"{listed(untested)}."
            )
        if self.p < 1 - self.options.level / 100:
            worst = min(self.rows, key=lambda row: np.nan_to_num(row.p, nan=1)).name
            yield (
                f"The arms differ in their covariates, most clearly in {worst}. That may be "
                "chance; but check that these were measured before assignment, and that the "
                "batches, strata and clusters are those of the design."
            )

    def remarks(self) -> Iterator[str]:
        yield f"A further table shows the covariates' balance, {self._within}."

    def stored(self) -> dict[str, Stored]:
        arms = arm_identifiers(self.sample.arms)
        del arms[self.inquiry.reference]
        columns = ["N", "mean", "sd", "p", *arms, *(f"se_{arm}" for arm in arms)]
        values = np.array([np.hstack(row[1:]) for row in self.rows])
        labels = [row.name for row in self.rows]
        plain = [x.replace(" = ", "_").replace(" is ", "_") for x in labels]
        matrix = Matrix(values, identifiers_or_numbers(plain, "covariate"), columns, labels)
        return {"balance": matrix, "p_balance": self.p}

    def journal(self) -> dict[str, JournalTable]:
        names = self.inquiry.against_reference.names
        is_narrow = len(names) <= 2 * _MOST_COLUMNS_OF_ARMS
        rows: list[list[Entry]] = []
        for row in self.rows:
            decimals = row.decimals
            cells = [Number(x, decimals, se) for x, se in zip(row.differences, row.se, strict=True)]
            cells = cells if is_narrow else [Number(row.largest)]
            level = Number(row.mean, decimals), Number(row.sd, decimals)
            rows.append([row.name, *level, *cells, p_entry(row.p), Number(row.units, 0)])
        arms = [f"Arm {x}" if x[0].isdigit() else x for x in names]
        header = ["Covariate", "Mean", "SD", *(arms if is_narrow else ["Largest, in SDs"])]
        footer = [["Joint test", *[""] * (len(header) - 1), p_entry(self.p)]]
        errors = ", with standard errors in parentheses" * is_narrow
        note = (
            "The mean and the standard deviation are those of all arms. The other columns give "
            f"differences from arm {self.sample.arms.names[self.inquiry.reference]}, "
            f"{self._within}{errors}. A row's p-value tests that all arms are equal in it, and the "
            "joint test that they are in every row."
        )
        if clusters := self.experiment.units.clusters:
            note += f" Each cluster of {clusters.column} enters by its mean."
        header += ["p-value", "N"]
        return {"balance": JournalTable(header, rows, footer, note, title="Balance of covariates")}


def _coded(name: str, values: NDArray[Any]) -> tuple[Floats, list[str]]:
    """Numbers as they are, or each person's position among the sorted categories; NaN if none."""
    categories: list[str] = []
    if values.dtype != float:
        texts, codes = factorized(values.tolist())
        categories = sorted(filter(None, texts), key=_in_order)
        if len(categories) > MOST_CATEGORIES:
            raise InputError(
                f"balance() gives each category a row, and takes at most {MOST_CATEGORIES}; "
                f"{name} has {len(categories):,}",
                Code.BAD_DATA,
            )
        values = np.array([categories.index(x) if x else np.nan for x in texts])[codes]
    if np.isnan(values).all():
        raise InputError(f"{name} in balance() is missing for every unit", Code.BAD_DATA)
    return values, categories


def _in_order(text: str) -> tuple[int, str]:
    """District 2 comes before district 10."""
    return len(text) if text.isdigit() else 10**6, text


def _fixed(value: float, decimals: int) -> str:
    return number(round(value, decimals), decimals)
