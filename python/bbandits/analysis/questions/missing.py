"""Whose outcomes are missing, and are they as common in every arm?"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from bbandits.analysis.attrition import Attrition
from bbandits.analysis.families import coded_names
from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import by_arm, listed, named_table
from bbandits.result import Stored
from bbandits.text import number, wrapped


class MissingOutcomes(Question):
    @cached_property
    def each(self) -> list[Attrition]:
        return [Attrition(self.method, outcome) for outcome in self.inquiry.outcomes]

    @cached_property
    def incomplete(self) -> list[Attrition]:
        return [x for x in self.each if not x.is_complete and x.missing[0].any()]

    @cached_property
    def alike(self) -> list[list[Attrition]]:
        """Outcomes of one questionnaire are often missing for the same people, and told once."""
        groups: dict[bytes, list[Attrition]] = {}
        for x in self.incomplete:
            groups.setdefault(np.packbits(x.outcome.known).tobytes(), []).append(x)
        return list(groups.values())

    def _of(self, *alike: Attrition) -> str:
        return f" of {listed([x.outcome.name for x in alike])}" if len(self.each) > 1 else ""

    def lines(self) -> Iterator[str]:
        if self.alike:
            yield "Missing outcomes, which are left out"
            counts = [pair for x, *_ in self.alike for pair in zip(*x.missing, strict=True)]
            rows = [[f"{n:,.0f}", number(share, 3)] for n, share in counts]
            panels = [self._of(*x).removeprefix(" of ") for x in self.alike if len(self.each) > 1]
            names = coded_names(self.sample.arms)
            yield named_table(["Arm", "Missing", "Share"], names, rows, panels)
        for x, *others in self.alike:
            if np.isfinite(x.p):
                they = f"those{self._of(x, *others)}" if self._of(x) else "they"
                yield wrapped(f"Test that {they} are as common in every arm: p = {number(x.p)}")

    def notes(self) -> Iterator[str]:
        if differing := [x.outcome.name for x in self.each if x.differs]:
            which = f" of {listed(differing)}" if len(self.each) > 1 else ""
            yield (
                f"Outcomes{which} are missing more often in some arms than in others. The "
                "estimates are biased if the units that are missing differ from the rest."
            )
        for x in self.each:
            if not x.is_complete and (coming := x.still_coming).any():
                names = [self.sample.batches.names[t] for t in np.flatnonzero(coming)]
                batches = f"batch{'es' * (len(names) > 1)} {listed(names)}"
                yield (
                    f"The unknown outcomes{self._of(x)} in {batches} are taken to be pending, and "
                    f"do not count as attrition: {coming.sum():,.0f}."
                )

    def remarks(self) -> Iterator[str]:
        for x, *others in self.alike:
            unknown, share = x.missing
            spread = f"{np.nanmin(share):.1%} to {np.nanmax(share):.1%} of an arm"
            yield (
                f"Units whose outcome{self._of(x, *others)} is missing are left out: "
                f"{unknown.sum():,.0f}, or {spread}."
            )
        yield from self.notes()

    def stored(self) -> dict[str, Stored]:
        first = self.each[0]
        missing = by_arm(self.sample.arms, ["units", "share"], *first.missing)
        return {"p_missing": first.p, "missing": missing}
