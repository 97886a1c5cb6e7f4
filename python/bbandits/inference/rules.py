"""Who should get which arm: a tree of questions about covariates, learnt from AIPW scores."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bbandits.arrays import Bools, Floats, Ints
from bbandits.errors import InputError
from bbandits.inference.constants import LEAF_SHARE, LEAF_UNITS
from bbandits.inference.cuts import Cuts, Thresholds, cuts_of
from bbandits.inference.scores import Scores
from bbandits.inference.targeting import learnt_along_the_way
from bbandits.inference.tree_search import Split, Tree, Variable, arms_of, best_tree

# The most cut points of a covariate, and the most arms times questions to the power of the depth.
CUT_POINTS = {1: 32, 2: 32, 3: 16}
_MOST_WORK = {1: 2e7, 2: 2e7, 3: 4e8}

Columns = Mapping[str, NDArray[Any]]  # numbers with NaN where missing, or texts with ""


class Leaf(NamedTuple):
    arm: int
    path: tuple[tuple[int, Bools], ...]  # each question's covariate, and the levels that lead here


@dataclass(frozen=True, eq=False)
class DecisionTree:
    cuts: Sequence[Cuts]
    leaves: Sequence[Leaf]

    @classmethod
    def of(cls, cuts: Sequence[Cuts], tree: Tree) -> "DecisionTree":
        questions = [(j, yes) for j, each in enumerate(cuts) for yes in each.answers.T]

        def below(node: Tree, *path: tuple[int, Bools]) -> Iterator[Leaf]:
            if isinstance(node, Split):
                j, yes = questions[node.question]
                yield from below(node.yes, *path, (j, yes))
                yield from below(node.no, *path, (j, ~yes))
            else:
                yield Leaf(node, path)

        return cls(cuts, list(below(tree)))

    @property
    def asked(self) -> dict[int, Cuts]:
        return {j: self.cuts[j] for leaf in self.leaves for j, _ in leaf.path}

    def leaf_of(self, columns: Columns, rows: int) -> Ints:
        """Only the covariates that the tree asks about are read."""
        levels = {j: cuts.levels(columns[cuts.name]) for j, cuts in self.asked.items()}
        found = np.zeros(rows, int)
        for number, leaf in enumerate(self.leaves[1:], 1):
            found[np.all([leads[levels[j]] for j, leads in leaf.path], axis=0)] = number
        return found

    def arms(self, columns: Columns, rows: int) -> Ints:
        return np.array([leaf.arm for leaf in self.leaves])[self.leaf_of(columns, rows)]

    def labelled(self, labels_of: Callable[[str], Mapping[int, str]]) -> "DecisionTree":
        """With the words for the values of each number that takes only two."""
        cuts = list(self.cuts)
        for j, each in self.asked.items():
            if isinstance(each, Thresholds) and each.values:
                cuts[j] = replace(each, labels=labels_of(each.name))
        return replace(self, cuts=cuts)

    def answer(self, j: int, levels: Bools) -> str:
        return f"{self.cuts[j].name} is {self.cuts[j].describe(levels)}"

    def describe(self, leaf: Leaf) -> str:
        """Two answers about one covariate become one."""
        joined: dict[int, Bools] = {}
        for j, levels in leaf.path:
            joined[j] = levels & joined.get(j, True)
        return ", and ".join(self.answer(*each) for each in joined.items())


def allowed_cuts(columns: Columns, weight: Floats, arms: int, depth: int) -> list[Cuts]:
    """They read no outcome, and so may come from all the units."""
    cuts = [cuts_of(name, values, weight, CUT_POINTS[depth]) for name, values in columns.items()]
    questions = sum(each.answers.shape[1] for each in cuts)
    most = int((_MOST_WORK[depth] / arms) ** (1 / depth))
    if questions > most:
        raise InputError(
            f"rule() has {questions:,} ways to split the units, but with {arms} arms and "
            f"depth({depth}) it can search at most {most:,}; a variable has up to "
            f"{CUT_POINTS[depth]}. Name fewer variables, or a smaller depth()."
        )
    return cuts


def learn_rule(
    scores: Scores, cuts: Sequence[Cuts], columns: Columns, depth: int
) -> tuple[DecisionTree, Ints]:
    """The tree of all the units, and each unit's arm by the tree of the steps before its own."""
    variables = [Variable(c.levels(columns[c.name])[scores.rows], c.answers) for c in cuts]

    def tree_of(units: int) -> Tree:
        arms, weight = scores.arms_among(units), scores.trial.weight[:units]
        first = [Variable(level[:units], answers) for level, answers in variables]
        least = max(LEAF_SHARE * weight.sum(), LEAF_UNITS)
        return _named(best_tree(first, scores.weighted[:units, arms], weight, depth, least), arms)

    chosen = learnt_along_the_way(scores, lambda units: arms_of(tree_of(units), variables))
    return DecisionTree.of(cuts, tree_of(len(scores.rows))), chosen


def _named(tree: Tree, arms: Ints) -> Tree:
    if isinstance(tree, Split):
        return Split(tree.question, _named(tree.yes, arms), _named(tree.no, arms))
    return int(arms[tree])
