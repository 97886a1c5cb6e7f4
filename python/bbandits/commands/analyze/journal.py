"""The reported method's table, as a journal prints it."""

from collections.abc import Sequence

import numpy as np

from bbandits.analysis.methods.base import Method
from bbandits.analysis.questions.base import Question
from bbandits.io.journal import Entry, Interval, JournalTable, Number, decimals_for, p_entry

Rows = list[Sequence[Entry]]


def journal_table(answers: Sequence[Question]) -> JournalTable:
    method = answers[0].method
    inquiry, units = method.inquiry, method.experiment.units
    by_outcome = np.split(method.table.tests.se, len(inquiry.outcomes))
    firsts = inquiry.each[:: len(inquiry.each) // len(inquiry.outcomes)]
    decimals = [
        max(decimals_for(se), 3 * own.raw.scale.zero_one)
        for se, own in zip(by_outcome, firsts, strict=True)
    ]
    remarks = [text for answer in answers for text in answer.remarks()]
    if len(decimals) == 1:
        header, rows = _one_outcome(method, decimals[0])
    else:
        header, rows = _several_outcomes(method, decimals)
        which = "Unadjusted p" if inquiry.mcompare == "none" else f"{inquiry.adjustment} p"
        remarks.append(f"{which}-values are in brackets.")
    if panels := inquiry.by_subgroup.subgroups:
        for position, heading in reversed(list(enumerate(panels))):
            rows.insert(position * len(inquiry.family.names), [heading])

    footer = [row for answer in answers for row in answer.footer(decimals[0])]
    footer.sort(key=lambda row: str(row[0]).endswith("p-value"))
    footer.append(["N", *(Number(units.count(x.known), 0) for x in inquiry.outcomes)])
    if units.clusters or units.dependent:
        counts = (units.count_clusters(x.known) for x in inquiry.outcomes)
        footer.append(["Clusters", *(Number(count, 0) for count in counts)])
    footer.append(["Batches", *(Number(x.sample.batches_seen, 0) for x in firsts)])
    further = {name: x for answer in answers for name, x in answer.journal().items()}
    return JournalTable(header, rows, footer, " ".join(filter(None, remarks)), further=further)


def _one_outcome(method: Method, decimals: int) -> tuple[list[str], Rows]:
    inquiry, (tests, adjusted, _) = method.inquiry, method.table
    names, is_adjusted = inquiry.family.names, inquiry.mcompare != "none"
    at_floor = method.at_floor
    header = [inquiry.family.heading, "Estimate", f"{inquiry.options.level:g}% interval", "p-value"]
    rows: Rows = [
        [
            names[k % len(names)],
            Number(tests.estimate[k], decimals, tests.se[k]),
            Interval(tests.lower[k], tests.upper[k], decimals),
            p_entry(tests.p[k], at_floor[k]),
            *[p_entry(adjusted[k], at_floor[k])] * is_adjusted,
        ]
        for k in range(len(adjusted))
    ]
    return [*header, *[f"{inquiry.adjustment} p-value"] * is_adjusted], rows


def _several_outcomes(method: Method, decimals: list[int]) -> tuple[list[str], Rows]:
    """A column for each."""
    inquiry, (tests, adjusted, _) = method.inquiry, method.table
    names = inquiry.family.names
    figures = [tests.estimate, tests.se, adjusted, method.at_floor]
    rows: Rows = [
        [
            names[k % len(names)],
            *(Number(x[0], own, *x[1:]) for x, own in zip(row, decimals, strict=True)),
        ]
        for k, row in enumerate(np.reshape(figures, (4, len(decimals), -1)).T)
    ]
    return [inquiry.family.heading, *(outcome.name for outcome in inquiry.outcomes)], rows
