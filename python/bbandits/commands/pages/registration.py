"""The pre-analysis plan: a study file in words, with its simulated power."""

import datetime
import math
from collections.abc import Iterator
from typing import Any

import bbandits
from bbandits.commands.pages import wording
from bbandits.commands.pages.page import Block, Grid, Page, Section
from bbandits.commands.pages.references import references
from bbandits.commands.pages.wording import listed, named, percent, quoted
from bbandits.commands.power.report import title
from bbandits.commands.power.result import PowerResult
from bbandits.commands.study.conduct import Model
from bbandits.commands.study.file import StudyFile
from bbandits.commands.study.keys import keys, keys_in, shown
from bbandits.inference.constants import TREND_LEVEL
from bbandits.text import plural

_MOST_LOOKS = 50  # that the table of boundaries shows
_WORLD = {
    "drift": "Every mean drifts by {} from the first batch to the last.",
    "attrition": "A share of {} of the outcomes is never observed.",
    "strata": "The strata's sizes are in the proportion {}.",
    "r2": "Covariates explain a share of {} of the outcome's variance.",
    "takeup": "The arms' rates of take-up are {}, and the means are those under full take-up.",
    "learn_from": "The algorithm learns from an early outcome, whose rates are {}.",
    "correlation": "Its latent correlation with the outcome is {}.",
    "slopes": "The arms' slopes on standard normal covariates are {}.",
}


def registration_page(study: StudyFile, simulation: PowerResult) -> Page:
    sections = [
        Section("Arms and outcome", list(_arms(study))),
        Section("Sample size", [" ".join(_size(study, simulation))]),
        Section("Assignment", [" ".join(_assignment(study, simulation))]),
        Section("Stopping rule", list(_stopping(study, simulation))),
        Section("Estimand and tests", [" ".join(_estimand(study)), " ".join(_tests(study))]),
        Section("Power and error rates", list(_power(study, simulation))),
        Section("The plan as options", _options(study)),
    ]
    made = f"Written on {datetime.date.today()} with bbandits {bbandits.__version__}."
    heading = study["study.title"] or "An adaptive randomized experiment"
    subtitle = f"Pre-analysis plan. {made} The study file's fingerprint is {study.fingerprint}."
    return Page(heading, subtitle, [*sections, references(sections)])


def _reference(study: StudyFile) -> str:
    return study.labels[study["analysis.reference_arm"]]


def _arms(study: StudyFile) -> Iterator[Block]:
    outcome = quoted(name) if (name := study["study.outcome"]) else "one number for each unit"
    is_rate = study["simulation.distribution"] == "bernoulli"
    sentences = [
        f"The experiment compares {study.arms:,} arms, with {quoted(_reference(study))} as the "
        f"reference. The primary outcome is {outcome}{', which is 0 or 1' * is_rate}, and "
        f"{'lower' if study['design.minimize'] else 'higher'} is better."
    ]
    if success := study["study.success"]:
        sentences.append(f"The answer {quoted(success)} counts as 1.")
    if unknown := [x for x in study["study.missing"] or () if x.lower() != "none"]:
        sentences.append(f"These answers count as unknown: {', '.join(unknown)}.")
    yield " ".join(sentences)
    means = study["simulation.means"]
    heads = [f"Assumed mean, stratum {s}" for s in range(1, len(means) + 1)]
    rows = [[str(k), name, *(f"{x[k]:.6g}" for x in means)] for k, name in enumerate(study.labels)]
    yield Grid(["Number", "Arm", *(heads if len(means) > 1 else ["Assumed mean"])], rows, 2)


def _size(study: StudyFile, simulation: PowerResult) -> Iterator[str]:
    row, comparison = simulation.found.rows[0], simulation.found.comparison
    design, clusters = row.study.design, row.study.scenario.clusters
    noun, sizes = "cluster" if clusters else "unit", study.sizes
    most = "at most " if design.rule and design.rule.endings else ""
    total = f"The experiment enrols {most}{plural(sum(sizes), noun)}"
    if not design.has_fixed_sizes:
        yield f"{total} in at most {plural(len(sizes), 'batch')}, whose sizes the algorithm sets."
    else:
        each = listed([f"{x:,}" for x in (sizes if len(set(sizes)) > 1 else sizes[:1])])
        yield f"{total} in {plural(len(sizes), 'batch')} of {each}."
    if clusters:
        size, correlation = clusters
        yield (
            f"A cluster is taken to hold {size:,} people, who all get the same arm, and whose "
            f"outcomes have a correlation of {correlation:g}."
        )
    solver = comparison.solver
    if comparison.unknown == "size":
        yield f"This size was solved for, so that the {solver.target.title} is {solver.power:g}."
    elif comparison.unknown == "mde":
        yield (
            "The assumed means hold the smallest difference at which the "
            f"{solver.target.title} is {solver.power:g}."
        )
    if most:
        expected = row.figure("units").value
        yield f"Under the assumed means, it is expected to end after {expected:,.0f} units."


def _assignment(study: StudyFile, simulation: PowerResult) -> Iterator[str]:
    policy = simulation.found.rows[0].study.design.policy
    yield from wording.policy_sentences(policy, study.labels[0])
    if policy.learns:
        early = study["analysis.learn_from"]
        yield (
            "The shares are updated after every batch, from "
            + (f"{quoted(early)}, as far as it is" if early else "the outcomes that are")
            + " known by then."
        )
    if delay := study["design.delay"]:
        yield f"A batch's outcomes are expected to be known {plural(delay, 'batch')} later."
    moderators = study["design.moderators"]
    if policy.reads_units:
        model = Model(study["design.factors"], study["analysis.covariates"], moderators)
        yield from wording.model_sentences(model)
    elif levels := study["design.factors"]:
        yield f"The arms combine factors of {listed(list(map(str, levels)))} levels."
    if cluster := study["design.cluster"]:
        yield f"The clusters of {cluster} are assigned whole."
    strata = f"stratum of {named(study['design.strata'])}" if study["design.strata"] else ""
    if not moderators and (strata or "design.assignment" in study.values):
        yield wording.assignment_sentence(study["design.assignment"], strata)
    elif not moderators:
        yield "Each unit's arm is chosen at random, with the batch's shares as its probabilities."


def _stopping(study: StudyFile, simulation: PowerResult) -> Iterator[Block]:
    rule = simulation.found.rows[0].study.design.rule
    yield " ".join(wording.rule_sentences(rule, _reference(study)))
    if simulation.found.comparison.calibrate:
        yield "The threshold for a winner was calibrated by simulation, on arms that are equal."
    if rule and rule.looks <= _MOST_LOOKS:
        columns = {"Batch": [str(t) for t in range(1, rule.looks + 1)]}
        if rule.efficacy:
            columns["Boundary for |z|"] = [f"{z:.3f}" for z in simulation["boundary"][0]]
        columns["Chance of ending there"] = [f"{p:.3f}" for p in simulation["stopping"][0]]
        rows = list(zip(*columns.values(), strict=False))[: rule.looks]
        yield Grid(list(columns), rows, note="The chances are those under the assumed means.")


def _analysis(study: StudyFile) -> dict[str, Any]:
    return {name: study[key] for name, key in keys_in("analysis").items()}


def _estimand(study: StudyFile) -> Iterator[str]:
    yield wording.estimand_sentence(_analysis(study), _reference(study))
    yield "Units count in the arm to which they were assigned, if their outcome is known."
    if study["analysis.estimand"] == "average":
        yield "Where an effect changes over time, the estimand is its average over the units."
    elif study["analysis.estimand"] == "constant":
        yield "Each effect is taken to be the same in all batches."
    elif study.method not in ("ols", "anytime") and study["analysis.variance"] != "published":
        yield (
            f"Each effect is taken to be constant, unless a test at the {TREND_LEVEL:.0%} level "
            "finds that it changes over the batches. Its average over the units is then reported, "
            "with the larger of the two p-values."
        )
    if study["design.cluster"] or study["simulation.clusters"]:
        by_size = study["analysis.cluster_weights"] == "size"
        yield f"The effect is that on the average {'person' if by_size else 'cluster'}."


def _tests(study: StudyFile) -> Iterator[str]:
    values = _analysis(study)
    yield from wording.test_sentences(study.method, values)
    if (rule := study.study().design.rule) and rule.endings and study.method != "ols":
        yield "The p-values and intervals allow for the stopping rule."
    if values["stationary"]:
        yield "It assumes that outcomes do not drift over time."
    if study.method == "randomization":
        yield (
            "Should the recorded assignments not allow the algorithm to be run again, batched OLS "
            "(Zhang, Janson and Murphy 2020) is reported, as a deviation."
        )
    is_joint = values["other_outcomes"] or (values["over"] and study["design.cluster"])
    if is_joint or study.arms > 2 or values["over"]:
        default = "stepdown" if is_joint and study.method != "anytime" else "holm"
        yield wording.ADJUSTMENTS[values["mcompare"] or default]
    yield from wording.further_sentences(values)


def _power(study: StudyFile, simulation: PowerResult) -> Iterator[Block]:
    found = simulation.found
    hypothesis, row = found.hypothesis, found.rows[0]
    world = row.study.scenario.describe()[0]
    assumed = study.arguments(keys_in("simulation"))
    sentences = [
        f"The design was simulated {simulation['N']:,} times (seed {simulation['seed']}), with the "
        f"assumed means above and {world}.",
        *(text.format(shown(assumed[name])) for name, text in _WORLD.items() if assumed.get(name)),
        *simulation.notes,
    ]
    if hypothesis.main_effects:
        sentences.append(f"The test is of the null hypothesis: {hypothesis.describe()}.")
    else:
        tested = quoted(study.labels[hypothesis.arm])
        sentences.append(f"The test is of {tested} against {quoted(_reference(study))}.")
    sentences += unsimulated(study, simulation)
    yield " ".join(sentences)

    designs = {"This design": row}
    if row.study.design.policy.learns or row.study.design.policy.control:
        for other in found.rows:
            if other.reached and other.study.design.policy.label == "uniform":
                designs["Equal split"] = other
    names = ["power", "type1"]
    if study.arms > 2:
        names += ["power_adjusted", "power_any", "power_joint", "fwer"]
    if rule := row.study.design.rule:
        names += [*(f"p_{reason.name.lower()}" for reason in rule.endings), "type1_superiority"]
    names += ["power_low", "power_high", "units", "p_best_chosen", "regret"]
    rows = []
    for name in filter(found.measures.__contains__, names):
        measure, cells = found.measures[name], []
        for value, error in (each.figure(name) for each in designs.values()):
            decimals = measure.decimals
            cells.append(f"{value:,.{decimals}f}" if math.isfinite(value) else "")
            cells[-1] += f" ({error:.{decimals}f})" if error > 0 else ""
        rows.append([measure.label, *cells])
    note = "Monte Carlo errors are in parentheses."
    note += " This design is tested by AIPW." * row.study.design.by_unit
    yield Grid(["", *designs], rows, 1, title(found), note)
    shares = found.units_by_arm[0] / found.units_by_arm[0].sum()
    expected = [[name, percent(round(x, 3))] for name, x in zip(study.labels, shares, strict=True)]
    yield Grid(["Arm", "Expected share of the units"], expected)


def unsimulated(study: StudyFile, simulation: PowerResult) -> Iterator[str]:
    """Where the planned analysis is not the one whose power was found."""
    by_unit = simulation.found.rows[0].study.design.by_unit
    if by_unit != bool(study["design.moderators"]):
        without = (
            "the experiment, which has no moderators()"
            if by_unit
            else "the simulation, which has no slopes()"
        )
        yield f"All units of a batch share their probabilities in {without}."
    if (tested := "aipw" if by_unit else simulation.found.hypothesis.method) != study.method:
        simulated = wording.TESTS[tested].partition(" (")[0]
        less = ", which has less" * (study.method == "anytime")
        yield f"The power is that of {simulated}, and not of the planned test{less}."
    for name in ("other_outcomes", "over", "pairwise", "contrast"):
        if study[f"analysis.{name}"]:
            yield "The figures compare whole arms with the reference, in the primary outcome alone."
            return


def _options(study: StudyFile) -> list[Block]:
    rows = [[*key.split("."), shown(study[key])] for key in keys() if key in study.values]
    return [
        "The commands that run and analyse the experiment read these values from the study file, "
        "and list every departure from them.",
        Grid(["Section", "Option", "Value"], rows, 3),
    ]
