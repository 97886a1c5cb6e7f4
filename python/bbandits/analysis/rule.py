"""A rule that was learnt, as its user meets it: in sentences, as a figure, and on new people."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bbandits.analysis.families import coded_names
from bbandits.arrays import Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.figures.spec import Figure, Panel, Series
from bbandits.inference.cuts import Categories
from bbandits.inference.rules import DecisionTree
from bbandits.io.column import Column
from bbandits.io.levels import Levels
from bbandits.io.source import as_table
from bbandits.io.variables import FACTOR, read_variables

if TYPE_CHECKING:
    import pandas as pd

_WIDTH = 16  # of the figure, in indents


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    tree: DecisionTree
    arms: Levels
    shares: Floats  # of the experiment's units, in each leaf

    def predict(self, data: Any, sheet: str | None = None) -> "pd.Series":
        """The arm for each row of a DataFrame, a mapping of arrays or a file, as the data name it.

        Only the variables that the rule asks about are read.
        """
        import pandas as pd

        table, columns = as_table(data, sheet), {}
        for cuts in self.tree.asked.values():
            is_category = isinstance(cuts, Categories)
            (values,) = read_variables(table, [FACTOR * is_category + cuts.name]).values()
            if not is_category and values.dtype != float:
                message = f"{cuts.name} must hold numbers, as it did when the rule was learnt"
                raise InputError(message, Code.TYPE_MISMATCH)
            columns[cuts.name] = values
        column = self.column(self.arms.column, self.tree.arms(columns, len(table)))
        values = column.values.astype(np.int64) if column.whole else column.values
        return pd.Series(values, data.index if isinstance(data, pd.DataFrame) else None, name="arm")

    def column(self, name: str, positions: Ints) -> Column:
        """The arms at these positions, coded and labelled as the user's are; -1 is missing."""
        arms, label = self.arms, "Arm that the rule gives"
        if arms.is_text:
            return Column(name, np.array([*arms.labels, ""], object)[positions], label)
        whole = not (arms.codes % 1).any()
        pairs = zip(arms.codes.tolist(), arms.labels, strict=True)
        labels = {int(code): text for code, text in pairs if text and whole}
        return Column(name, np.append(arms.codes, np.nan)[positions], label, labels, whole)

    @property
    def groups(self) -> list[tuple[str, str]]:
        """For each leaf, who is in it, and the arm that they get. A single leaf's words are ""."""
        names = self.arms.names if self.arms.is_text else coded_names(self.arms)
        return [(self.tree.describe(leaf), names[leaf.arm]) for leaf in self.tree.leaves]

    @property
    def sentences(self) -> list[str]:
        return [
            f"If {who}, give arm {arm}." if who else f"Give everyone arm {arm}."
            for who, arm in self.groups
        ]

    def __repr__(self) -> str:
        return "\n".join(self.sentences)

    def figure(self, styles: Sequence[int | None]) -> Figure:
        """An outline, in which every answer has a line of its own however long it is."""
        given = zip(self.groups, self.shares, self.tree.leaves, strict=True)
        branches: list[Series] = []
        nodes: list[Series] = []
        rows = [0.0]  # of the last node at each depth
        for row, (depth, words, is_leaf) in enumerate(_outline(self.tree)):
            style = None
            if is_leaf:
                (_, arm), share, leaf = next(given)
                words, style = f"{words}: arm {arm}, {share:.0%}", styles[leaf.arm]
            if depth:
                corner = np.array([[depth - 1, depth - 1, depth], [rows[depth - 1], -row, -row]])
                branches.append(Series("line", corner[0], corner[1], style=None))
            rows[depth:] = [-row]
            x, y = np.array([[depth], [-row]], float)
            nodes.append(Series("scatter", x, y, style=style, point_labels=[words]))
        return Figure(
            [Panel(branches + nodes)],
            title="Who should get which arm",
            note="With each group's share of the experiment's units.",
            xticks={0.0: " "},
            xrange=(-0.5, _WIDTH),
            yrange=(0.3 - len(nodes), 0.7),
            hide_yticks=True,
        )


def _outline(tree: DecisionTree) -> Iterator[tuple[int, str, bool]]:
    """Each node's depth, its answer, and whether it is a leaf."""
    yield 0, "Everyone", len(tree.leaves) == 1
    before: Sequence[str] = ()
    for leaf in tree.leaves:
        path = [tree.answer(*condition) for condition in leaf.path]
        for depth in range(1, len(path) + 1):
            if path[:depth] != before[:depth]:
                yield depth, path[depth - 1], depth == len(path)
        before = path
