"""Comparisons beside the main table, such as in a covariate or in whether an outcome is known."""

from dataclasses import replace

import numpy as np

from bbandits.analysis.comparison import Comparison
from bbandits.analysis.methods.base import Method
from bbandits.inference.joint import joint_p
from bbandits.inference.multiplicity import simes
from bbandits.model.sample import Sample


def compared(method: Method, sample: Sample) -> Comparison:
    """Each arm with the reference, by BOLS or AIPW."""
    inquiry = method.inquiry
    return inquiry.on(sample).comparison(inquiry.against_reference, method.by_probabilities)


def only(comparison: Comparison, contrast: int, is_averaged: bool) -> Comparison:
    """One of its contrasts; averaged over all units, if the main table's is."""
    procedure = replace(comparison.procedure, average=is_averaged)
    return replace(comparison, contrasts=comparison.contrasts[[contrast]], procedure=procedure)


def as_a_check(method: Method, sample: Sample) -> Comparison:
    """The boundary of an interim look would hide a fault until it was too late to mend."""
    comparison = compared(method, sample)
    if not method.experiment.is_running:
        return comparison
    return replace(comparison, procedure=replace(comparison.procedure, looks=None))


def p_of_equal_arms(comparison: Comparison) -> float:
    if comparison.sample.scale.constant:
        return np.nan
    if comparison.design_effect:
        return float(simes(comparison.inference.p[:, None])[0])
    return float(joint_p(comparison.history, comparison.procedure)[0])
