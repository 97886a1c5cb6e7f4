"""What was analysed: the outcome, the people and the design."""

import json
from collections.abc import Iterator
from functools import cached_property

from bbandits.analysis.questions.base import Question
from bbandits.result import Stored
from bbandits.text import plural, wrapped


class Overview(Question):
    @cached_property
    def people(self) -> tuple[int, int]:
        """Those who are analysed, and those who are left out."""
        units = self.experiment.units
        known = units.outcome.known
        return units.count(known), units.count(~known) + units.unassigned

    def lines(self) -> Iterator[str]:
        experiment, sample, (used, left_out) = self.experiment, self.sample, self.people
        yield f"Batched bandit experiment: {sample.name} by {sample.arms.column}"
        noun = "row" if experiment.units.weight is None else "unit"
        size = f"{plural(used, noun)} in {plural(sample.batches_seen, 'batch')}"
        if sample.strata and len(sample.strata.names) > 1:
            size += f" and {len(sample.strata.names):,} strata"
        if (experiment.stopped or experiment.is_running) and experiment.units.unassigned:
            left_out -= experiment.units.unassigned
            size += f"; {experiment.units.unassigned:,} without an arm"
        if left_out:
            size += f"; {left_out:,} left out for a missing value"
        yield size
        if clusters := experiment.units.clusters:
            count = sample.sizes.sum()
            yield f"{count:,.0f} clusters of {clusters.column}, analysed by their means"
        if experiment.description:
            yield wrapped(f"Design: {experiment.description}")
        if experiment.minimize:
            yield f"A lower {sample.name} is better."

    def notes(self) -> Iterator[str]:
        yield from (*self.experiment.units.notes, *self.inquiry.notes)
        if not self.sample.batches.column:
            yield (
                "No batch was named, so all units count as one. That is right only if the arms' "
                "probabilities never changed."
            )

    def remarks(self) -> Iterator[str]:
        reference = self.sample.arms.names[self.inquiry.reference]
        yield f"The outcome is {self.sample.name}, and the reference is arm {reference}."
        if clusters := self.experiment.units.clusters:
            yield f"Each cluster of {clusters.column} enters by its mean."
        if self.experiment.minimize:
            yield "A lower outcome is better."
        if self.experiment.description:
            yield f"Design: {self.experiment.description}."
        if self.sample.strata and not self.method.by_probabilities:
            yield f"The arms are compared within {self.experiment.strata_title}."
        yield from self.notes()

    def stored(self) -> dict[str, Stored]:
        experiment, sample = self.experiment, self.sample
        stored: dict[str, Stored] = {
            "N": self.people[0],
            "N_missing": self.people[1],
            "arms": len(sample.arms),
            "batches": sample.batches_seen,
            "reference_arm": self.inquiry.reference,
            "minimize": int(experiment.minimize),
            "interim": int(experiment.is_running),
            "depvar": sample.name,
            "armvar": sample.arms.column,
            "batchvar": sample.batches.column,
            "labels": json.dumps(list(sample.arms.labels), ensure_ascii=False),
        }
        if clusters := experiment.units.clusters:
            stored |= {"clustvar": clusters.column, "N_clust": int(sample.sizes.sum())}
        if experiment.description:
            stored["design"] = experiment.description
        return stored
