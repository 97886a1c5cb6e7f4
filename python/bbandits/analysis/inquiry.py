"""What is asked of an experiment: the contrasts, and the comparisons that all methods share."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bbandits.analysis import families
from bbandits.analysis.columns import baseline_names, numbers_of
from bbandits.analysis.comparison import Comparison
from bbandits.analysis.covariates import predictions
from bbandits.analysis.families import Family
from bbandits.analysis.options import InquiryOptions
from bbandits.analysis.subgroups import Subgroups
from bbandits.analysis.weighting import weighted_history
from bbandits.arrays import Floats
from bbandits.engine.blocks import seed_or_new
from bbandits.errors import InputError
from bbandits.figures.spec import standing
from bbandits.inference.arm_table import ArmTable
from bbandits.inference.procedures import Procedure
from bbandits.inference.sequential import Looks
from bbandits.inference.stopping import looks_after
from bbandits.model.experiment import Experiment
from bbandits.model.sample import Sample

DEFAULT_SEED = 1
# BOLS learns nothing from a batch of one arm. Where that is due to the batch's small size, and
# not to the policy's choice, it wastes units that AIPW can use.
SMALL_BATCH, MOST_WASTED = 10, 0.25


class Inquiry:
    """Making one refuses the options that do not fit the data."""

    def __init__(self, experiment: Experiment, options: InquiryOptions, reference: int) -> None:
        self.experiment, self.options, self.reference = experiment, options, reference
        self.notes: list[str] = []  # on how the data were taken
        self.against_reference = families.against_reference(experiment.units.arms, reference)
        self.family, self.subgroups = self._family(), None
        if options.over:
            self.subgroups = groups = Subgroups.read(experiment.units, self.sample, options.over)
            self.family = groups.divide(self.family)
            if groups.were_assigned_apart and not experiment.probabilities:
                strata, title = groups.sample.strata, f"the groups of {groups.column}"
                self.experiment = replace(
                    experiment, strata=strata, strata_title=title, by_stratum=True
                )
                self.notes.append(
                    f"The groups of {groups.column} got the arms in different shares, so they "
                    "count as strata in all the figures."
                )
        if options.batch_weights == "size" and experiment.sizes_followed_results:
            raise InputError(
                "batch_weights(size) needs batch sizes that did not depend on the results, but "
                "successive elimination set them"
            )
        self._comparisons: dict[tuple[Family, bool], Comparison] = {}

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
    def sample(self) -> Sample:
        return self.experiment.sample

    @property
    def mcompare(self) -> str:
        several = len(self.family.contrasts) > 1 or len(self.sample.arms) > 2
        return self.options.mcompare or ("holm" if several else "none")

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
        sample = self.sample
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
        estimator, by_size = "aipw" if by_probabilities else "bols", options.batch_weights == "size"
        procedure = Procedure(estimator, options.variance, by_size, self.looks)
        sample = self.subgroups.sample if self.subgroups and family.subgroups else self.sample
        history = sample.history
        if by_probabilities:
            experiment.units.require_order("AIPW")
            assert experiment.probabilities is not None
            # The weights allow for the strata, so only subgroups need to stay apart.
            pooled = sample if family.subgroups else sample.stratified(None, False)
            history = weighted_history(pooled, experiment.probabilities, self.predicted)
        settings = procedure, options.test_value, options.level, family.is_factorial
        return Comparison(sample, history, family.contrasts, *settings)

    @cached_property
    def predicted(self) -> Floats | None:
        units, options = self.experiment.units, self.options
        if not options.covariates:
            return None
        names = baseline_names(units, "covariates()", options.covariates)
        covariates = np.column_stack([numbers_of(units, name) for name in names])
        self.notes.append(f"AIPW adjusts for {', '.join(names)}.")
        gaps = np.isnan(covariates).any(axis=1) & ~np.isnan(self.sample.outcome)
        if gaps.any() and options.model is None:
            count = self.sample.sums(gaps.astype(np.intp), 2)[1]
            self.notes.append(f"Units with a missing covariate, kept with its mean: {count:,.0f}.")
        seed = DEFAULT_SEED if options.seed is None else options.seed
        return predictions(self.sample, covariates, options.model, seed)
