"""The reported method's table, as a journal prints it."""

from collections.abc import Sequence

from bbandits.analysis.questions.base import Question
from bbandits.io.journal import Entry, Interval, JournalTable, Number, decimals_for, p_entry


def journal_table(answers: Sequence[Question]) -> JournalTable:
    method = answers[0].method
    inquiry, reported = method.inquiry, method.reported
    family, sample, units = inquiry.family, inquiry.sample, method.experiment.units
    decimals, is_adjusted = decimals_for(reported.se), inquiry.mcompare != "none"
    if sample.scale.zero_one:
        decimals = max(decimals, 3)
    header = [family.heading, "Estimate", f"{inquiry.options.level:g}% interval", "p-value"]
    if is_adjusted:
        header.append(f"{inquiry.mcompare.title()} p-value")
    rows: list[list[Entry]] = []
    for k, p_adjusted in enumerate(method.adjusted):
        group, own = divmod(k, len(family.names))
        if family.subgroups and not own:
            rows.append([family.subgroups[group]])
        rows.append(
            [
                family.names[own],
                Number(reported.estimate[k], decimals, reported.se[k]),
                Interval(reported.lower[k], reported.upper[k], decimals),
                p_entry(reported.p[k]),
                *([p_entry(p_adjusted)] if is_adjusted else []),
            ]
        )
    footer = [row for answer in answers for row in answer.footer(decimals)]
    footer.sort(key=lambda row: str(row[0]).endswith("p-value"))
    footer.append(["N", Number(units.count(units.outcome.known), 0)])
    if units.clusters:
        footer.append(["Clusters", Number(sample.sizes.sum(), 0)])
    footer.append(["Batches", Number(sample.batches_seen, 0)])
    note = " ".join(filter(None, (text for answer in answers for text in answer.remarks())))
    further = {name: x for answer in answers for name, x in answer.journal().items()}
    return JournalTable(header, rows, footer, note, further=further)
