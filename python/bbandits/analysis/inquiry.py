"""What is asked of an experiment: the contrasts, and the comparisons that all methods share."""

import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from bbandits.analysis import families
from bbandits.analysis.adjusted import adjusted, by_size
from bbandits.analysis.comparison import Comparison
from bbandits.analysis.covariates import Covariates
from bbandits.analysis.families import Family
from bbandits.analysis.index import index_of
from bbandits.analysis.options import InquiryOptions
from bbandits.analysis.subgroups import Subgroups, WithinClusters
from bbandits.analysis.weighting import weighted_history
from bbandits.arrays import Bools, Floats
from bbandits.engine.blocks import seed_or_new
from bbandits.errors import InputError
from bbandits.figures.spec import standing
from bbandits.inference.arm_table import ArmTable
from bbandits.inference.constants import MOST_WASTED, SMALL_BATCH
from bbandits.inference.procedures import Procedure
from bbandits.inference.sequential import Looks
from bbandits.inference.stopping import looks_after
from bbandits.model.experiment import Experiment
from bbandits.model.sample import Sample

DEFAULT_SEED = 1


class Inquiry:
    """About one outcome, which is the first unless `about` or `on` made it for another.

    Making one refuses the options that do not fit the data.
    """

    def __init__(self, experiment: Experiment, options: InquiryOptions, reference: int) -> None:
        self.experiment, self.options, self.reference = experiment, options, reference
        self.notes: list[str] = []  # on how the data were taken
        units = experiment.units
        self.against_reference = families.against_reference(units.arms, reference)
        self.family = self._family()
        self.subgroups: Subgroups | None = None
        self.within_clusters = WithinClusters.read(units, options.over) if options.over else None
        if options.over and not self.within_clusters:
            self._divide_by(options.over)
        if options.batch_weights == "size" and experiment.sizes_followed_results:
            raise InputError(
                "batch_weights(size) needs batch sizes that did not depend on the results, but "
                "successive elimination set them"
            )
        if options.cluster_weights and not units.clusters:
            raise InputError("cluster_weights() applies only to clusters that were assigned whole")
        self._comparisons: dict[tuple[Family, bool], Comparison] = {}
        self.outcomes, self.covariates = list(units.outcomes), None
        if options.index:
            index, note = index_of(units, options.reverse)
            self.outcomes.append(index)
            self.notes.append(note)
        if names := options.covariates or experiment.covariates:
            self.covariates = Covariates.read(units, "covariates()", names)
            self.notes += self.covariates.notes
            if not self.needs_weights:
                self.covariates.refuse_later(self.experiment.sample)
        self.test_value = options.test_value
        self.sample, self.r2 = self._analysed(self.experiment.sample)

    def _divide_by(self, column: str) -> None:
        experiment = self.experiment
        self.subgroups = groups = Subgroups.read(experiment.units, experiment.sample, column)
        self.family = groups.divide(self.family)
        if groups.were_assigned_apart and not experiment.probabilities:
            strata, title = groups.sample.strata, f"the groups of {groups.column}"
            self.experiment = replace(
                experiment, strata=strata, strata_title=title, by_stratum=True
            )
            self.notes.append(
                f"The groups of {groups.column} got the arms in different shares, so they count "
                "as strata in all the figures."
            )

    def _family(self) -> Family:
        options, units = self.options, self.experiment.units
        if options.pairwise:
            return families.all_pairs(units.arms)
        if options.contrast:
            return families.weighted_sums(units.arms, options.contrast)
        if options.factors:
            return families.factor_effects(units, options.factors, options.interactions)
        return self.against_reference

    @property
    def raw(self) -> Sample:
        return self.sample.raw

    def unadjusted(self, name: str, values: Floats) -> Sample:
        """From a value for each person."""
        units, experiment = self.experiment.units, self.experiment
        sample = units.sample_of(name, units.means(values))
        return sample.stratified(experiment.strata, experiment.by_stratum)

    def about(self, name: str, values: Floats, among: Bools | None = None) -> "Inquiry":
        """Another outcome, from a value for each person, or for those `among` them."""
        values = values if among is None else np.where(among, values, np.nan)
        sample, r2 = self._analysed(self.unadjusted(name, values), among)
        other = self.on(sample, self.test_value)
        other.r2 = r2
        return other

    def on(self, sample: Sample, test_value: float = 0.0) -> "Inquiry":
        """A sample of the same units, as it is."""
        other = copy.copy(self)
        other.sample, other.test_value, other._comparisons = sample, test_value, {}
        return other

    def _analysed(self, sample: Sample, among: Bools | None = None) -> tuple[Sample, float]:
        options, units = self.options, self.experiment.units
        if options.cluster_weights == "size":
            sample = by_size(sample, units.sizes(among))
        if self.covariates is None:
            return sample, 0.0
        seed = DEFAULT_SEED if options.seed is None else options.seed
        sample, r2, notes = adjusted(sample, self.covariates, options.model, seed)
        self.notes += [note for note in notes if note not in self.notes]
        return sample, r2

    @cached_property
    def each(self) -> list["Inquiry"]:
        """One for each outcome of the main table, and for each subgroup within clusters."""
        if groups := self.within_clusters:
            return [self.about(x.name, x.values, k) for x in self.outcomes for k in groups.members]
        return [self, *(self.about(x.name, x.values) for x in self.outcomes[1:])]

    @cached_property
    def by_subgroup(self) -> Family:
        """One outcome's rows of the main table."""
        return self.within_clusters.divide(self.family) if self.within_clusters else self.family

    @cached_property
    def rows(self) -> Family:
        """All the main table's: the contrasts of `each` in turn."""
        names = [outcome.name for outcome in self.outcomes]
        return self.by_subgroup.for_outcomes(names) if len(names) > 1 else self.by_subgroup

    @property
    def adjustment(self) -> str:
        """The adjusted p-values' name in a heading."""
        return "Adjusted" if self.mcompare == "stepdown" else self.mcompare.title()

    @property
    def mcompare(self) -> str:
        if self.options.mcompare:
            return self.options.mcompare
        if len(self.outcomes) > 1 or self.within_clusters:
            # Tests that hold at any time are not jointly normal.
            return "holm" if self.options.anytime else "stepdown"
        return "holm" if len(self.family.contrasts) > 1 or len(self.sample.arms) > 2 else "none"

    @property
    def looks(self) -> Looks | None:
        """Those for which the tests must allow: a rule's, or else those at a running experiment."""
        experiment = self.experiment
        if (looks := looks_after(experiment.rule)) or not experiment.is_running:
            return looks
        return Looks(experiment.planned)

    @cached_property
    def standing(self) -> Floats:
        """Of many arms, the figures name those with the most units or the best chances."""
        sample, experiment = self.sample, self.experiment
        table = ArmTable(sample.history, sample.scale, experiment.minimize, experiment.prior)
        return standing(sample.by_arm.count, table.probability_best)

    @cached_property
    def seed(self) -> int:
        options = self.options
        if options.seed is None and not options.rerandomize:
            return DEFAULT_SEED
        return seed_or_new(options.seed)

    @property
    def needs_weights(self) -> bool:
        """Whether no strata can allow for the differences between the units' probabilities."""
        logged = self.experiment.logged
        return bool(logged and logged.vary and logged.groups is None)

    @cached_property
    def wasted(self) -> float:
        """The share of the units whose batch, or its stratum, was too small to hold two arms."""
        sample = self.experiment.sample
        count = sample.history.cells.count[..., 0] if sample.by_stratum else sample.cells.count
        sizes = count.sum(axis=-1)
        return float(
            sizes[(sizes < SMALL_BATCH) & (count.max(axis=-1) == sizes)].sum() / sizes.sum()
        )

    @property
    def why_not_bols(self) -> str:
        """Empty where comparing the arms within batches is right, and wastes few units."""
        if self.needs_weights:
            return "the probabilities differ between the units of a batch"
        if self.wasted > MOST_WASTED:
            groups = "batches' strata" if self.sample.by_stratum else "batches"
            return f"many of the {groups} are too small to hold two arms"
        return ""

    def comparison(self, family: Family, by_probabilities: bool) -> Comparison:
        """By AIPW, or else by BOLS."""
        key = family, by_probabilities
        if key not in self._comparisons:
            self._comparisons[key] = self._compared(*key)
        return self._comparisons[key]

    @property
    def baseline(self) -> Comparison:
        """Each arm against the reference by BOLS, whatever is reported."""
        return self.comparison(self.against_reference, by_probabilities=False)

    def _compared(self, family: Family, by_probabilities: bool) -> Comparison:
        options, experiment = self.options, self.experiment
        estimator, by_size = "aipw" if by_probabilities else "bols", None
        if options.batch_weights or experiment.sizes_followed_results:
            by_size = options.batch_weights == "size"
        is_average = options.estimand == "average"
        procedure = Procedure(estimator, options.variance, by_size, self.looks, is_average)
        sample, chances, dependent = self.sample, None, experiment.units.dependent
        if self.subgroups and family.subgroups:
            divided = self.subgroups.sample
            sample = sample.stratified(divided.strata, divided.by_stratum)
        history = sample.history
        if by_probabilities:
            experiment.units.require_order("AIPW")
            assert experiment.probabilities is not None
            # The weights allow for the strata, so only subgroups need to stay apart.
            pooled = sample if family.subgroups else sample.stratified(None, False)
            matrices = [self.covariates.matrix] if self.covariates else []
            history = weighted_history(pooled, experiment.probabilities, matrices)
            chances = experiment.probabilities.received
        settings = procedure, self.test_value, options.level, family.is_factorial
        cluster = dependent.number if dependent else None
        return Comparison(sample, history, family.contrasts, *settings, cluster, chances)
