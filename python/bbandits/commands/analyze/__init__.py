"""Analyse a batched bandit experiment."""

from bbandits.commands.analyze.options import AnalyzeOptions
from bbandits.commands.study.following import with_plan
from bbandits.options import command
from bbandits.result import Result


@command
@with_plan
def analyze(options: AnalyzeOptions) -> Result:
    """Compare the arms of a batched bandit experiment, with tests that hold their level."""
    # Imported here: they bring in scipy, which `bbandits --help` would wait for in vain.
    from bbandits.analysis.inquiry import Inquiry
    from bbandits.analysis.methods import choose_method
    from bbandits.analysis.questions import answers
    from bbandits.commands.analyze.experiment import read_experiment
    from bbandits.commands.analyze.reference import reference_arm
    from bbandits.commands.analyze.result import Analysis

    experiment = read_experiment(options)
    reference = reference_arm(experiment.sample, options, experiment.reference)
    return Analysis(answers(choose_method(Inquiry(experiment, options, reference))))
