"""Makes the table of arms for an analysed outcome, from whatever the design allows."""

from dataclasses import replace

import numpy as np

from bbandits.analysis.adjusted import by_size, residuals
from bbandits.analysis.dependence import DesignEffect
from bbandits.analysis.inquiry import Inquiry
from bbandits.analysis.methods.base import Method
from bbandits.analysis.trial import trial_of
from bbandits.arrays import Floats, ratio
from bbandits.inference.arm_intervals import Widening
from bbandits.inference.arm_table import ArmTable
from bbandits.inference.late import timely_batches
from bbandits.inference.score_means import ScoreMeans
from bbandits.inference.scores import Scores
from bbandits.model.contrasts import Contrasts
from bbandits.model.sample import Sample


def timely(inquiry: Inquiry) -> Sample:
    """The sample without the outcomes of its late batches."""
    sample = inquiry.sample
    if inquiry.options.variance == "published" or sample.batches.doubt:
        return sample
    end = timely_batches(sample.assigned.sum(axis=(1, 2)), sample.sizes)
    if end >= sample.batches_so_far:
        return sample

    def cut(whole: Sample) -> Sample:
        outcome = np.where(sample.batch < end, whole.outcome, np.nan)
        unadjusted = whole.unadjusted and cut(whole.unadjusted)
        return replace(whole, outcome=outcome, unadjusted=unadjusted)

    return cut(sample)


def arm_table(method: Method, sample: Sample) -> ArmTable:
    """`sample` is the method's, or its `timely` part."""
    inquiry, experiment = method.inquiry, method.experiment
    table = ArmTable(sample.history, sample.raw.scale, experiment.minimize, experiment.prior)
    if method.options.variance == "published":
        return replace(table, pooled=True)
    table = replace(table, average=method.overall_estimand.changes_overall)
    if len(sample.arms) == 2 and sample is inquiry.sample:
        sign = 1 - 2 * inquiry.reference
        table = replace(table, difference=sign * method.against_reference.estimate[0])
    widening = Widening()
    # Groups that were found from the probabilities hold other kinds of people in each batch.
    groups = experiment.logged and experiment.logged.groups
    if experiment.probabilities and (inquiry.why_not_bols or (groups and not groups.names)):
        matrices = [inquiry.covariates.matrix] if inquiry.covariates else []
        trial, units = trial_of(sample, experiment.probabilities, matrices)
        part = np.zeros(len(units)) if sample.part is None else sample.part[units]
        table = replace(table, scores=ScoreMeans.of(Scores.of(trial), part))
    elif inquiry.r2:
        widening = Widening(_explained(inquiry, sample))
    if effect := method.overall.design_effect:
        of_differences = float(np.nan_to_num(effect.factor, nan=1.0).mean())
        widening = Widening(widening.added, *_design_effect(method, sample), of_differences)
    if table.scale.binary and not table.history.binary:
        widening = widening._replace(left=1 - (inquiry.r2 or 0.0))
    return replace(table, widening=widening)


def _explained(inquiry: Inquiry, sample: Sample) -> Floats:
    """(Var y - Var(y - part))/N for each arm: the covariates' own mean is uncertain too."""
    before = sample.raw
    if inquiry.options.cluster_weights == "size":
        before = by_size(before, inquiry.experiment.units.sizes(None))
    taken = sample.sums(
        sample.arm, len(sample.arms), residuals(before) ** 2 - residuals(sample) ** 2
    )
    return np.fmax(ratio(taken, sample.by_arm.count), 0) / sample.sizes.sum()


def _design_effect(method: Method, sample: Sample) -> DesignEffect:
    """Of each arm's mean, where the units of a cluster were assigned separately."""
    overall, count = method.overall, sample.cells.count
    assert overall.cluster is not None
    shares, arms = count / np.maximum(sample.sizes, 1)[:, None], len(sample.arms)
    chances = shares.ravel()[sample.cell] if overall.chances is None else overall.chances
    each = Contrasts(np.arange(arms)[None], np.ones((1, arms)))
    return DesignEffect.of(
        sample, overall.cluster, chances, each, sample.sizes[:, None] * shares**0.5
    )
