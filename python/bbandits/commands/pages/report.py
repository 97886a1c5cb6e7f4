"""The report of an analysis as a page. It holds figures of groups, and nothing of any person."""

import datetime
import platform
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version

import numpy as np

import bbandits
from bbandits.analysis.methods.base import Method
from bbandits.analysis.questions.base import Question
from bbandits.analysis.questions.estimates import Estimates
from bbandits.analysis.questions.overview import Overview
from bbandits.analysis.questions.reasons import Reasons
from bbandits.commands.analyze.result import Analysis
from bbandits.commands.pages import batches
from bbandits.commands.pages.checklist import checklist
from bbandits.commands.pages.methods import methods
from bbandits.commands.pages.page import Block, Grid, Page, Picture, Section
from bbandits.commands.pages.references import references
from bbandits.commands.pages.tables import from_journal, from_text
from bbandits.commands.study.conduct import Conduct
from bbandits.commands.study.file import StudyFile
from bbandits.commands.study.standing import Deviation
from bbandits.figures.svg import svg

# The figures that a paper would print. The others repeat these, or compare methods.
_CAPTIONS = {
    "Estimates": "The estimates, with their confidence intervals.",
    "EffectByBatch": "Each batch's own estimate, beside the reported one.",
    "Anytime": "The estimates after each batch, with intervals that hold at every look.",
    "Means": "Each arm's mean, with its confidence interval.",
    "ProbBest": "Each arm's probability of being best.",
    "ShareByBatch": "Each arm's share of the units with an outcome, batch by batch.",
    "Rule": "The rule that was learnt.",
}


def report_page(
    result: Analysis, conduct: Conduct, study: StudyFile | None, deviations: Sequence[Deviation]
) -> Page:
    method = result.answers[0].method
    has_balance = bool(method.options.balance)
    sections = [
        Section("Methods", list(methods(result.answers, conduct))),
        Section("Deviations from the plan", list(_deviations(study, deviations))),
        Section("Participants", [_flow(method)]),
        Section("Results", list(_results(result))),
        Section("Figures", list(_figures(result.answers))),
        Section("Batches", list(batches.tables(method.experiment, conduct))),
        Section("Software and seed", [" ".join(_software(result))]),
        Section("Checklist", checklist(method.experiment, conduct, bool(study), has_balance)),
    ]
    sample = method.experiment.sample
    title = (study and study["study.title"]) or f"{sample.name} by {sample.arms.column}"
    kind = "Interim report" if method.experiment.is_running else "Report"
    subtitle = f"{kind} of a randomized experiment, written on {datetime.date.today()}."
    return Page(title, subtitle, [*sections, references(sections)])


def _deviations(study: StudyFile | None, deviations: Sequence[Deviation]) -> Iterator[Block]:
    if study is None:
        yield "No plan was given, so the analysis was not compared with one."
        return
    compared = (
        f"The experiment and this analysis were compared with the plan in {study.name}, whose "
        f"fingerprint is {study.fingerprint}."
    )
    yield compared if deviations else f"{compared} They do not deviate from it."
    if deviations:
        yield Grid(["Deviation", "Planned", "Actual"], [list(x) for x in deviations], 3)


def _flow(method: Method) -> Grid:
    units, sample = method.experiment.units, method.experiment.sample
    assigned, analysed = sample.assigned.sum(axis=(0, 1)), sample.by_arm.count
    counts = np.column_stack([assigned, assigned - analysed, analysed])
    named = zip([*sample.arms.names, "All"], [*counts, counts.sum(axis=0)], strict=True)
    rows = [[name, *(f"{x:,.0f}" for x in values)] for name, values in named]
    note = "The counts are of clusters." if units.clusters else ""
    if units.unassigned:
        note += f" Not counted are {units.unassigned:,} in the data who have no arm or no batch."
    return Grid(["Arm", "Assigned", "Outcome unknown", "Analysed"], rows, note=note.strip())


def _results(result: Analysis) -> Iterator[Block]:
    method = result.answers[0].method
    table, title = result.journal(), f"{method.inquiry.family.title}, by {method.title}"
    # The questions' remarks stand under Methods.
    remarks = " ".join(text for answer in result.answers for text in answer.remarks() if text)
    note = method.about_errors + table.note.removeprefix(remarks)
    yield from_journal(replace(table, note=note, title=title))
    for answer in result.answers:
        if tables := answer.journal():
            yield from map(from_journal, tables.values())
        elif not isinstance(answer, Overview | Estimates | Reasons):  # which have been told
            blocks = from_text("\n".join(answer.lines()))
            yield from (x for x in blocks if not (isinstance(x, str) and x in remarks))


def _figures(answers: Sequence[Question]) -> Iterator[Picture]:
    figures = {name: x for answer in answers for name, x in answer.figures().items()}
    count = answers[0].sample.cells.count
    # A subgroup's part of a cell may be a single person, however large the cell.
    if count[count > 0].min() < batches.SMALLEST_CELL or answers[0].options.over:
        figures.pop("EffectByBatch", None)
    for name, caption in _CAPTIONS.items():
        if name in figures:
            yield Picture(svg(figures[name]), caption)


def _software(result: Analysis) -> Iterator[str]:
    libraries = f"numpy {version('numpy')} and scipy {version('scipy')}"
    yield (
        f"The analysis used bbandits {bbandits.__version__}, on Python "
        f"{platform.python_version()} with {libraries}."
    )
    # The seed of the assignment stays out: with it, anyone could foresee the next batches' arms.
    yield f"The seed of any random draws in the analysis was {result.answers[0].inquiry.seed}."
