"""The units on which a choice of arms is learnt and judged."""

from collections.abc import Sequence
from dataclasses import replace

from bbandits.analysis.inquiry import Inquiry
from bbandits.analysis.trial import trial_of
from bbandits.arrays import Floats, Ints
from bbandits.inference.scores import Trial
from bbandits.model.sample import Sample


def for_choosing(
    inquiry: Inquiry, sample: Sample, covariates: Sequence[Floats] = ()
) -> tuple[Trial, Ints]:
    """As `trial_of`, but a larger outcome is always better, and no cluster is divided."""
    experiment = inquiry.experiment
    probabilities = experiment.probabilities if inquiry.why_not_bols else None
    trial, units = trial_of(sample, probabilities, covariates)
    if dependent := experiment.units.dependent:
        trial = trial.by_whole_clusters(dependent.number[units], inquiry.seed)
    return replace(trial, y=-trial.y) if experiment.minimize else trial, units
