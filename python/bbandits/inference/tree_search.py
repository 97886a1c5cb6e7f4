"""The tree of questions whose leaves' arms have the largest sum of scores (Athey and Wager 2021).

The search is exact. Let B[i,a] be 1 if unit i answers yes to question a, and G[i,k] its score for
arm k. The sums M[k,a,b] = sum_i G[i,k] B[i,a] B[i,b] give the four leaves of every pair of
questions, and so every tree of depth 2, without another look at the units. A tree of depth 3 tries
each question at its root, and needs to update M only by the units that changed sides.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.progress import checkpoint

_MOST_JOINT_LEVELS = 64  # of variables that are tabulated as one
_ROUNDING = 1e-11  # of the scores' absolute sum, within which the smaller tree wins


class Variable(NamedTuple):
    level: Ints  # each unit's
    answers: Bools  # levels x questions


class Split(NamedTuple):
    question: int  # counted through the variables
    yes: "Tree"
    no: "Tree"


Tree = Split | int  # a leaf is its arm


def best_tree(
    variables: Sequence[Variable], scores: Floats, weight: Floats, depth: int, least: float
) -> Tree:
    """Of depth 3 at most, with a `weight` of at least `least` in each leaf.

    `scores` is units x arms, and holds any weights already.
    """
    tolerance = _ROUNDING * np.abs(scores).sum()
    # The first arm's scores are taken from all, and its place then holds the leaves' sizes.
    values = np.ascontiguousarray((scores - scores[:, :1]).T)
    values[0] = weight
    variables = [variable for variable in variables if variable.answers.size]
    if not variables:
        return _arm(values.sum(axis=1))
    tables, search = _Tables(variables), _Search(least, tolerance)
    total = values.sum(axis=1)
    if depth == 1:
        single = [_tabulated(v.level, values, len(v.answers)) @ v.answers for v in variables]
        return search.one_split(total, np.hstack(single))[1]
    pairs = tables.pair_sums(slice(None), values)
    best, tree = search.two_splits(total, pairs)
    if depth == 2:
        return tree

    inside, before = np.zeros_like(pairs), np.zeros(len(weight), np.int8)
    sides = (answer[v.level] for v in variables for answer in v.answers.T.astype(np.int8))
    for question, side in enumerate(sides):
        checkpoint()
        moved = np.flatnonzero(side != before)
        inside += tables.pair_sums(moved, values[:, moved] * (side - before)[moved])
        before, of_yes = side, pairs[:, question, question]
        if min(of_yes[0], total[0] - of_yes[0]) >= least:
            first, yes = search.two_splits(of_yes, inside)
            second, no = search.two_splits(total - of_yes, pairs - inside)
            if first + second > best + tolerance:
                best, tree = first + second, Split(question, yes, no)
    return tree


def arms_of(tree: Tree, variables: Sequence[Variable]) -> Ints:
    """The arm that the tree gives each unit."""
    questions = [(v.level, answer) for v in variables for answer in v.answers.T]

    def below(node: Tree) -> Ints:
        if not isinstance(node, Split):
            return np.full(len(variables[0].level), node)
        level, answer = questions[node.question]
        return np.where(answer[level], below(node.yes), below(node.no))

    return below(tree)


def _tabulated(level: Ints, values: Floats, levels: int) -> Floats:
    return np.array([np.bincount(level, row, levels) for row in values])


def _arm(sums: Floats) -> int:
    return int(np.append(0, sums[1:]).argmax())


class _Tables:
    """M from a two-way table of each pair of variables, so that its time is not the questions'."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        joined = [variables[0]]
        for level, answers in variables[1:]:
            last = joined[-1]
            if len(last.answers) * len(answers) > _MOST_JOINT_LEVELS:
                joined.append(Variable(level, answers))
                continue
            both = last.answers.repeat(len(answers), 0), np.tile(answers, (len(last.answers), 1))
            joined[-1] = Variable(last.level * len(answers) + level, np.hstack(both))
        self.levels = [variable.level.astype(np.intp) for variable in joined]
        self.answers = [variable.answers.astype(float) for variable in joined]
        ends = np.cumsum([answers.shape[1] for answers in self.answers]).tolist()
        self.places = list(map(slice, [0, *ends], ends))

    def pair_sums(self, units: Ints | slice, values: Floats) -> Floats:
        """M over these units, whose `values` are arms x units."""
        levels, questions = [level[units] for level in self.levels], self.places[-1].stop
        sums = np.empty((len(values), questions, questions))
        for g, h in combinations_with_replacement(range(len(levels)), 2):
            rows, columns = self.answers[g], self.answers[h]
            table = _tabulated(
                levels[g] * len(columns) + levels[h], values, len(rows) * len(columns)
            )
            block = rows.T @ table.reshape(-1, len(rows), len(columns)) @ columns
            sums[:, self.places[g], self.places[h]] = block
            sums[:, self.places[h], self.places[g]] = block.swapaxes(1, 2)
        return sums


class _Search(NamedTuple):
    """Sums have a first axis of the size, and then of each later arm's advantage over the first."""

    least: float
    tolerance: float

    def leaf(self, sums: Floats) -> Floats:
        return np.where(sums[0] >= self.least, sums[1:].max(axis=0, initial=0), -np.inf)

    def one_split(self, total: Floats, single: Floats) -> tuple[float, Tree]:
        """`single` holds the sums of the units that answer yes to each question."""
        rest, whole = total[:, None] - single, total[1:].max(initial=0)
        worth = self.leaf(single) + self.leaf(rest)
        best = int(worth.argmax())
        if worth[best] <= whole + self.tolerance:
            return whole, _arm(total)
        return worth[best], Split(best, _arm(single[:, best]), _arm(rest[:, best]))

    def two_splits(self, total: Floats, pairs: Floats) -> tuple[float, Tree]:
        single = pairs.diagonal(axis1=1, axis2=2)
        rest, first_only = total[:, None] - single, single[:, :, None] - pairs
        mixed, neither = self.leaf(first_only), self.leaf(rest[:, None] - first_only)
        # A side that is too small for a leaf has no split either, and so stays at minus infinity.
        yes = np.maximum((self.leaf(pairs) + mixed).max(axis=1), self.leaf(single))
        no = np.maximum((mixed + neither).max(axis=0), self.leaf(rest))
        best, shallow = int((yes + no).argmax()), self.one_split(total, single)
        if yes[best] + no[best] <= shallow[0] + self.tolerance:
            return shallow
        below_yes = self.one_split(single[:, best], pairs[:, best])[1]
        below_no = self.one_split(rest[:, best], single - pairs[:, best])[1]
        return yes[best] + no[best], Split(best, below_yes, below_no)
