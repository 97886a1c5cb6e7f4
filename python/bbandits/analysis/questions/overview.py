"""What was analysed: the outcome, the people and the design."""

import json
from collections.abc import Iterator
from functools import cached_property

from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import listed
from bbandits.result import Stored
from bbandits.text import plural, wrapped


class Overview(Question):
    @cached_property
    def people(self) -> tuple[int, int]:
        """Those who are analysed, and those who are left out."""
        units = self.experiment.units
        known = units.has_an_outcome
        return units.count(known), units.count(~known) + units.unassigned

    @cached_property
    def clusters(self) -> tuple[str, int] | None:
        units = self.experiment.units
        groups = units.dependent or units.clusters
        return (groups.column, units.count_clusters(units.has_an_outcome)) if groups else None

    @property
    def on_clusters(self) -> str:
        if self.clusters is None:
            return ""
        units, text = self.experiment.units, "{1:,} clusters of {0}".format(*self.clusters)
        if not units.dependent:
            text += " are"
        else:
            text += " hold several arms, so the errors are cluster-robust"
            if units.clusters is None:
                return f"{text}."
            text += ". In each batch they are"
        average = "person" if self.options.cluster_weights == "size" else "cluster"
        return f"{text} analysed by their means. The effects are on the average {average}."

    def lines(self) -> Iterator[str]:
        experiment, sample, (used, left_out) = self.experiment, self.sample, self.people
        names = listed([outcome.name for outcome in self.inquiry.outcomes])
        yield wrapped(f"Batched bandit experiment: {names} by {sample.arms.column}")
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
        if self.clusters:
            yield wrapped(self.on_clusters)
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
        if len(self.inquiry.outcomes) == 1:
            yield f"The outcome is {self.sample.name}, and the reference is arm {reference}."
        else:
            names = listed([outcome.name for outcome in self.inquiry.outcomes])
            yield f"The outcomes are {names}, and the reference is arm {reference}."
        yield self.on_clusters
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
        if self.clusters:
            stored |= dict(zip(("clustvar", "N_clust"), self.clusters, strict=True))
        if len(self.inquiry.outcomes) > 1:
            stored["outcomes"] = " ".join(outcome.name for outcome in self.inquiry.outcomes)
        if experiment.description:
            stored["design"] = experiment.description
        return stored
