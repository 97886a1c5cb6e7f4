"""Whether a log and an export belong together. People have no ids, so only their tallies tell."""

from collections.abc import Iterator, Sequence

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.live.checks import MOST_UNCONFIRMED
from bbandits.live.platform.export import Export
from bbandits.live.platform.log import NEW_LOG, Entry, Tally, latest
from bbandits.live.rows import by_value
from bbandits.text import plural

_SINGLE_PRECISION = 1e-6
PERCENT = 0.01  # the platform may have been given the whole percents
_TOO_UNLIKELY = 1e-6  # about the chance that the logged probabilities are doubted in vain
_MOST_GROWTH = 1.5  # of a batch that had come to rest
_TEST_SIZE = 0.25  # of the next batch; it only chooses between two messages
_FEWEST_COPIED = 10  # fewer rows could double, cell by cell, by chance
_STRAGGLERS = 0.25  # of a batch, who may have come between two exports that were then appended


def misfit(cause: str) -> InputError:
    return InputError(f"the log does not fit these data: {cause}", Code.BAD_DATA)


def tallies(export: Export, batch: int) -> list[Tally]:
    """Of a batch, counted from 0."""
    assigned, cells = export.assigned[batch], export.cells[batch]
    return [
        Tally(
            export.strata[s],
            k,
            int(assigned[s, k]),
            int(cells.count[s, k]),
            float(cells.total[s, k]),
        )
        for s, k in np.argwhere(assigned).tolist()
    ]


def check_arms(arms: Sequence[str], export: Export) -> None:
    known = set(map(export.own_name, arms))
    for arm in export.arms:
        if arm not in known:
            raise misfit(
                f'they hold the arm "{arm}", and the log\'s arms are {", ".join(arms[:20])}. It '
                "may be another study's, or the arm was used before arms() had named it"
            )


def check_names(entries: Sequence[Entry], export: Export) -> None:
    """The export holds every batch that the log has seen, and the log knows the rest."""
    last, count = entries[-1], len(export.batches)
    check_arms(last.arms, export)
    # Another program may spell every batch otherwise, and then only their order tells.
    gone = [name for name in last.batches if name not in export.batches]
    if count < len(last.batches) or 0 < len(gone) < len(last.batches):
        raise misfit(
            f"batch {gone[0]} was in an earlier export, and is missing now. Export all the "
            "batches, or check that this is the right log"
        )
    is_beyond = count > last.plan.batch and not last.plan.stop
    if last.batches and not gone:
        comes_before = export.batches[0] != last.batches[0]
    else:
        comes_before = is_beyond and _looks_like_a_test(export)
    if comes_before:
        raise misfit(
            f"batch {export.batches[0]} comes before the first that it knows. If its "
            f"{plural(int(export.assigned[0].sum()), 'row')} only tested the survey, leave them out"
        )
    if is_beyond:
        raise misfit(
            f"it has no probabilities for batch {export.batches[last.plan.batch]}. If that batch "
            "went on with those of the batch before, give its rows that batch's value. " + NEW_LOG
        )


def _looks_like_a_test(export: Export) -> bool:
    first, second = export.assigned[:2].sum(axis=(1, 2))
    return export.batches[0] == "0" or bool(first < _TEST_SIZE * second)


def groups(export: Export, rows: Ints, own: Sequence[Tally]) -> Iterator[tuple[Tally, Ints]]:
    """Each tally with the batch's rows that it is about. It may date from before strata()."""
    arms, places = len(export.arms), {name: at for at, name in enumerate(export.strata)}
    is_pooled = all(tally.stratum == "" for tally in own)
    found = by_value(export.arm[rows] + (0 if is_pooled else export.stratum[rows] * arms))
    for tally in own:
        stratum = 0 if is_pooled else places.get(tally.stratum, -1)
        yield tally, rows[found.get(stratum * arms + tally.arm, slice(0))]


def changed_outcomes(entries: Sequence[Entry], export: Export, remedy: str | None) -> int:
    """How many logged outcomes, at least, have changed or gone. With a remedy, many are refused."""
    known = export.reward[~np.isnan(export.reward)]
    span = float(np.ptp(known)) if len(known) else 0.0
    by_batch, changed, unlike, cells, first = by_value(export.batch), 0, 0, 0, ""
    for batch, (entry, own) in latest(entries).items():
        rows, name = by_batch[batch - 1], export.batches[batch - 1]
        *earlier, logged = (
            sum(x.assigned for x in e.news[batch]) for e in entries if batch in e.news
        )
        was_at_rest = entry is not entries[-1] or earlier[-1:] == [logged]
        now = int(np.count_nonzero(~np.isnan(export.reward[rows])))
        if remedy and export.ids is None and (times := _copies(export, rows, own, span)):
            raise misfit(
                f"batch {name} had {logged:,} rows, and now has {len(rows):,}, which hold its "
                f"logged outcomes {times} times over. Each export holds all the batches so far, so "
                "use only the latest, and append none. If these are all different people, name "
                "their variable in id()"
            )
        if remedy and was_at_rest and now > _MOST_GROWTH * logged + MOST_UNCONFIRMED:
            raise misfit(
                f"batch {name} had {logged:,} rows at two calls in a row, and now has "
                f"{len(rows):,}. The log may be another study's. {remedy}"
            )
        for tally, group in groups(export, rows, own):
            values = _known(export, group)
            cells += tally.outcomes > 0
            if fewest := _fewest_changes(tally, values, span):
                changed, unlike = changed + fewest, unlike + 1
                first = first or _described(tally, values, name, export)
    if remedy and (changed > MOST_UNCONFIRMED or unlike > max(cells / 2, 1)):
        raise misfit(
            f"at least {changed:,} logged outcomes have changed or are gone. {first} The log may "
            f"be another study's. {remedy}"
        )
    return changed


def _copies(export: Export, rows: Ints, own: Sequence[Tally], span: float) -> int:
    """How often a batch seems to be listed, or 0 if once. New people would not copy every cell."""
    logged = sum(tally.assigned for tally in own)
    times, rest = divmod(len(rows), logged)
    if times < 2 or rest > _STRAGGLERS * logged or logged < _FEWEST_COPIED:
        return 0
    for tally, group in groups(export, rows, own):
        copied = tally._replace(outcomes=times * tally.outcomes, total=times * tally.total)
        if len(group) < times * tally.assigned or _fewest_changes(
            copied, _known(export, group), span
        ):
            return 0
    return times


def _known(export: Export, rows: Ints) -> Floats:
    values = export.reward[rows]
    return np.sort(values[~np.isnan(values)])


def _fewest_changes(tally: Tally, values: Floats, span: float) -> int:
    """Outcomes may have come since, but some of these sorted ones must give the total."""
    if tally.outcomes > len(values):
        return tally.outcomes - len(values)
    lowest, highest = values[: tally.outcomes].sum(), values[len(values) - tally.outcomes :].sum()
    gap = max(lowest - tally.total, tally.total - highest)
    gap -= _SINGLE_PRECISION * np.abs(values).sum()
    return int(np.clip(np.ceil(gap / (span or abs(gap) or 1)), 0, tally.outcomes))


def _described(tally: Tally, values: Floats, batch: str, export: Export) -> str:
    where = f"batch {batch} and stratum {tally.stratum}" if tally.stratum else f"batch {batch}"
    return (
        f"In {where}, arm {export.arms[tally.arm]} had {tally.outcomes:,} outcomes that added up "
        f"to {tally.total:.7g}, and now has {len(values):,} that add up to {values.sum():.7g}."
    )


def logged_shares(entry: Entry, export: Export) -> Floats:
    """The export's strata x its arms. An arm that was added later had no chance."""
    shares = np.array([entry.shares_of(name) for name in export.strata])
    return np.pad(shares, [(0, 0), (0, len(export.arms) - shares.shape[1])])


def unlike_logged(export: Export, entries: Sequence[Entry], batch: int) -> str:
    """Why a batch, counted from 1, cannot have had its logged probabilities; or ""."""
    drawn = [x for x in entries if x.plan.batch <= batch and not x.plan.stop]
    if not drawn or drawn[-1].plan.batch != batch:
        return ""
    unlike = unlike_shares(export, batch - 1, logged_shares(drawn[-1], export))
    if not unlike:
        return ""
    splits = {f"batch {export.batches[x.plan.batch - 1]}": logged_shares(x, export) for x in drawn}
    arms = len(export.arms)
    splits = {"an even start": np.full((len(export.strata), arms), 1 / arms)} | splits
    for name, shares in reversed(splits.items()):
        if not unlike_shares(export, batch - 1, shares):
            return f"{unlike}. The platform seems to have kept the split of {name}"
    return f"{unlike}. Check that the platform uses these probabilities, and that this is its log"


def check_shares(export: Export, entries: Sequence[Entry]) -> None:
    """For the analysis, whose randomization test rests on the logged probabilities."""
    for entry in entries:
        if entry.plan.batch <= len(export.batches) and (
            unlike := unlike_logged(export, entries, entry.plan.batch)
        ):
            raise misfit(f"{unlike}. Without log(), the analysis needs no probabilities")


def unlike_shares(export: Export, batch: int, shares: Floats) -> str:
    """Why a batch, counted from 0, cannot have been drawn with these probabilities; or ""."""
    from scipy.special import bdtr

    counts = export.assigned[batch, :-1].astype(np.int64)
    sizes = counts.sum(axis=1, keepdims=True)
    few = bdtr(counts, sizes, (shares - PERCENT).clip(0, 1))
    many = bdtr(sizes - counts, sizes, (1 - shares - PERCENT).clip(0, 1))
    wrong = np.minimum(few, many) < _TOO_UNLIKELY / (2 * export.assigned.size)
    if not wrong.any():
        return ""
    stratum, arm = np.argwhere(wrong)[0]
    where = f" and stratum {name}" if (name := export.strata[stratum]) else ""
    return (
        f"in batch {export.batches[batch]}{where}, arm {export.arms[arm]} should have about "
        f"{(sizes * shares)[stratum, arm]:,.0f} of {sizes[stratum, 0]:,} people, but has "
        f"{counts[stratum, arm]:,}"
    )
