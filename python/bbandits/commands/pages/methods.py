"""The methods paragraphs of a report. They tell what was done, whatever was planned."""

from collections.abc import Iterator, Sequence

from bbandits.analysis.methods.base import Method
from bbandits.analysis.questions.base import Question
from bbandits.commands.pages import wording
from bbandits.commands.pages.wording import listed, quoted
from bbandits.commands.study.conduct import Conduct, batches_text
from bbandits.text import plural

_MOST_NAMED = 12  # arms


def methods(answers: Sequence[Question], conduct: Conduct) -> Iterator[str]:
    method = answers[0].method
    yield " ".join(filter(None, [*_sample(method), *_design(conduct), *_stopping(method, conduct)]))
    yield " ".join(filter(None, _analysis(answers, conduct)))


def _sample(method: Method) -> Iterator[str]:
    experiment = method.experiment
    sample, units = experiment.sample, experiment.units
    names = f": {listed(list(map(quoted, sample.arms.names)))}" * (len(sample.arms) <= _MOST_NAMED)
    count = int(sample.assigned.sum())
    who = plural(count, "unit")
    if units.clusters:
        people = units.count(units.cell >= 0)
        who = f"{plural(count, 'cluster')} of {units.clusters.column}, with {people:,} units,"
    yield (
        f"In {plural(len(sample.batches), 'batch')}, {who} were assigned to "
        f"{len(sample.arms):,} arms{names}."
    )


def _design(conduct: Conduct) -> Iterator[str]:
    if not (phases := conduct.phases()):
        yield "How the units were assigned was not stated to the software."
        return
    earlier: set[str] = set()
    for steps in phases:
        policy, when = steps[0].policy, batches_text([step.batch for step in steps])
        if policy is None:
            yield f"The units of {when} were assigned elsewhere."
            continue
        first, *rest = wording.policy_sentences(policy, conduct.arms[0])
        rest += wording.model_sentences(steps[0].model)
        if len(phases) == 1:
            yield from (first, *rest)
        elif first in earlier:  # only its settings changed
            yield f"In {when}, the settings are: {policy.describe()}."
            yield from wording.model_sentences(steps[0].model)
        else:
            yield from (f"In {when}, u{first[1:]}", *(x for x in rest if x not in earlier))
        earlier = {first, *rest}
    strata = f"stratum of {listed(conduct.strata)}" if conduct.strata else ""
    if not any(step.model.moderators for step in conduct.steps):
        yield wording.assignment_sentence(conduct.assignment, strata)
    for step in conduct.steps:
        for arms, verb in ((step.withdrawn, "Withdrawn by hand"), (step.added, "Added")):
            if arms:
                yield f"{verb} before batch {step.batch}: {listed(list(map(quoted, arms)))}."
    if len({step.minimize for step in conduct.steps if not step.is_initial}) > 1:
        lower = batches_text([step.batch for step in conduct.steps if step.minimize])
        yield f"In {lower} alone, the algorithm took a lower outcome to be better."
    if not conduct.is_recorded:
        yield "This design is the one that was stated to the software, which has no record of it."


def _stopping(method: Method, conduct: Conduct) -> Iterator[str]:
    experiment = method.experiment
    if rule := experiment.rule:
        arms = conduct.arms if rule.reference < len(conduct.arms) else [""] * (rule.reference + 1)
        yield from wording.rule_sentences(rule, arms[rule.reference])
        if len({step.rule for step in conduct.steps if not step.is_initial}) > 1:
            yield "This is the last rule that was in force: it was changed on the way."
    elif conduct.is_recorded:
        yield from wording.rule_sentences(None, "")
    if experiment.is_running:
        yield "The experiment has not ended."


def _analysis(answers: Sequence[Question], conduct: Conduct) -> Iterator[str]:
    """Each question says what it did, so that none can be left out or misstated here."""
    method = answers[0].method
    inquiry, experiment, options = method.inquiry, method.experiment, vars(method.options)
    overview, *rest = (list(answer.remarks()) for answer in answers)
    # Only the analysis knows what a stated linear policy turned out to read.
    is_told = conduct.is_recorded or not any(
        x.policy.reads_units for x in conduct.steps if x.policy
    )
    yield from (x for x in overview if not is_told or x != f"Design: {experiment.description}.")
    yield wording.estimand_sentence(options, experiment.sample.arms.names[inquiry.reference])
    yield "Units count in the arms to which they were assigned."
    yield from wording.test_sentences(method.name, options)
    if len(method.table.adjusted) > 1 and inquiry.mcompare != "stepdown":
        yield wording.ADJUSTMENTS[inquiry.mcompare]
    if experiment.obstacle:
        yield f"This test is used because {method.reason}"
    told = [f"Estimates, p-values and intervals are by {method.title}.", method.about_errors]
    yield from (text for remarks in rest for text in remarks if text not in told)
