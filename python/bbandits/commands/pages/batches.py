"""Each batch's probabilities, decisions and results, as tables of a report."""

from collections.abc import Iterator, Sequence

import numpy as np

from bbandits.commands.pages.page import Block, Grid
from bbandits.commands.pages.wording import listed
from bbandits.commands.study.conduct import Conduct, Step
from bbandits.model.experiment import Experiment

SMALLEST_CELL = 5  # outcomes: the mean of fewer would nearly tell a person's own
_ARMS_ACROSS = 6  # that fit a printed page
_MOST_CELLS = 20_000  # batches x arms, which fill a hundred pages


def tables(experiment: Experiment, conduct: Conduct) -> Iterator[Block]:
    sample = experiment.sample
    if len(sample.batches) * len(sample.arms) > _MOST_CELLS:
        yield "There are too many batches and arms to list them."
        return
    names, batches = sample.arms.names, sample.batches.names
    assigned, cells = sample.assigned.sum(axis=1), sample.cells
    if np.median(assigned.sum(axis=1)) < SMALLEST_CELL:  # its name may be one person's time
        batches = [str(t) for t in range(1, len(batches) + 1)]
    if probabilities := _probabilities(experiment):
        yield from _wide("Probabilities of assignment", batches, names, *probabilities)
    else:
        yield "The probabilities of assignment are not known."
    if decisions := [[str(x.batch - 1), text] for x in conduct.steps if (text := _decided(x))]:
        yield Grid(["After batch", "Decision"], decisions, 2, "Decisions")
    if experiment.ending:
        yield experiment.ending
    elif conduct.is_recorded and not decisions:
        yield "No arm was dropped or added, and no rule was met."
    scale = sample.scale
    means = scale.origin + scale.unit * cells.total / np.maximum(cells.count, 1)
    rows = [
        [
            f"{n:,.0f}" + (f" ({mean:,.{3 if abs(mean) < 100 else 0}f})" * (known >= SMALLEST_CELL))
            for n, known, mean in zip(*(x.tolist() for x in batch), strict=True)
        ]
        for batch in zip(assigned, cells.count, means, strict=True)
    ]
    noun = "Clusters" if experiment.units.clusters else "Units"
    note = f"A mean of fewer than {SMALLEST_CELL} outcomes is not shown."
    yield from _wide(f"{noun} assigned (and their mean outcome)", batches, names, rows, note)


def _probabilities(experiment: Experiment) -> tuple[list[list[str]], str] | None:
    if logged := experiment.logged:
        note = "They differ between units, and these are harmonic means." * logged.vary
        return [[f"{p:.3f}" for p in batch] for batch in logged.by_batch], note
    if (shares := experiment.shares) is None:
        return None
    least, most = (np.round(end(shares, axis=1), 3) for end in (np.min, np.max))
    rows = [
        [f"{a:.3f}" if a == b else f"{a:.3f} to {b:.3f}" for a, b in zip(*ends, strict=True)]
        for ends in zip(least, most, strict=True)
    ]
    return rows, "A range is that over the strata." * bool((least < most).any())


def _wide(
    caption: str, batches: Sequence[str], arms: Sequence[str], rows: list[list[str]], note: str
) -> Iterator[Grid]:
    for first in range(0, len(arms), _ARMS_ACROSS):
        part = slice(first, first + _ARMS_ACROSS)
        body = [[name, *row[part]] for name, row in zip(batches, rows, strict=False)]
        is_last = part.stop >= len(arms)
        heading = f"{caption}, continued" if first else caption
        yield Grid(["Batch", *arms[part]], body, 1, heading, note * is_last)


def _decided(step: Step) -> str:
    changes = {"Dropped": step.dropped, "Withdrawn by hand": step.withdrawn, "Added": step.added}
    sentences = [f"{verb}: {listed(arms)}." for verb, arms in changes.items() if arms]
    if step.stop:
        sentences.append(f"Stopped for {step.stop}.")
    elif step.rule and step.batch > 1 and not sentences:
        sentences.append("The rule was not met, and the experiment went on.")
    return " ".join(sentences)
