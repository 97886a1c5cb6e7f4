"""The user's own columns: ids, clusters and strata, and the units that join.

A trip through another program may respell these columns, turning 007 into 7 or a code into its
label. So what was once assigned never depends on their spelling.
"""

import re
from contextlib import suppress
from urllib.parse import quote, unquote

import numpy as np

from bbandits.arrays import Bools, Ints
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.dates import is_date
from bbandits.io.levels import identifier_texts
from bbandits.io.names import find_name
from bbandits.io.spelling import is_numeral, plain_spellings
from bbandits.io.stray_rows import stray_error, stray_rows
from bbandits.io.text_cells import TextCells, as_written
from bbandits.io.values import decoded
from bbandits.live import columns as names
from bbandits.live.columns import BATCH, CLUSTER, KEY, PLACE, STRATUM, STRATUM_NAME
from bbandits.live.ledger import MOST_UNITS, Ledger
from bbandits.live.records import as_text
from bbandits.live.rows import Texts, coded, firsts, refuse, refuse_repeats, split

_PLAIN = re.compile(r"[\w.~-]*", re.ASCII)  # what a key may hold unescaped
_LONGEST_ID = 200
_COLUMNS_JUDGED = 5  # the first ones, for totals; reading all of them from Stata would take long


def by_label(column: Column) -> Column:
    """A labelled column as text, unless that would make two codes alike."""
    labels = column.value_labels
    return column if is_date(column) or len(set(labels.values())) < len(labels) else decoded(column)


def spelled(column: Column | TextCells) -> Texts:
    """The values as text, which is empty where they are missing."""
    if isinstance(column, TextCells):
        return identifier_texts(column)
    values = column.values
    if column.is_text:
        return spelled(TextCells(column.name, values))
    with np.errstate(invalid="ignore"):
        whole = (values % 1 == 0) & (np.abs(values) < 2**63)
    texts = np.array(list(map(str, np.where(whole, values, 0).astype(np.int64).tolist())), object)
    texts[~whole] = [f"{x:.15g}".replace("nan", "") for x in values[~whole].tolist()]
    return texts


def _named(column: Column | TextCells) -> Texts:
    """The labels of an encoded column are its text; the codes may change as the roster grows."""
    return spelled(by_label(column) if isinstance(column, Column) else column)


def identifiers(table: Table, name: str) -> Texts:
    return _named(as_written(table, name))


def as_number(text: str) -> float | str:
    """What another program, or release 1, makes of an identifier that looks like a number."""
    return float(text.replace(",", ".")) if is_numeral(text) else text


def check_ids(ledger: Ledger) -> Texts | None:
    """The ids, once each still belongs to its key. Without newcomers the column may be gone."""
    table, name, keys = ledger.table, ledger.setup.id, ledger[KEY]
    old = keys != ""
    if name is None or (old.all() and not find_name(table.names, name)):
        return None
    column = as_written(table, name)
    ids = _named(column)
    if not old.all():
        _refuse_stray_rows(ledger, ~old)
    refuse(table, ids == "", f"the id {name} is missing")
    refuse_repeats(table, ids, f"the id {name}")
    _refuse_respelt(table, f"the id {name}", ids, old)
    doubtful = np.flatnonzero(old & ("u" + ids != keys))
    codes = spelled(column) if isinstance(column, Column) and column.value_labels else ids
    # Most escapes are of spaces, and unquote is quick where none is left.
    logged = {row: unquote(keys[row][1:].replace("%20", " ")) for row in doubtful.tolist()}
    others = set(logged.values())  # so that 1.1 and 1.10 cannot change places unseen
    moved = [
        row
        for row, was in logged.items()
        if was != ids[row] and (as_number(was) != as_number(codes[row]) or ids[row] in others)
    ]
    # If no id is one that was logged, the column as a whole has been recoded or made anonymous.
    if len(moved) == old.sum() and set("u" + ids[old]).isdisjoint(keys):
        return ids
    remedy = f"each unit keeps the id that it joined with, which follows the u in {KEY}"
    refuse(table, np.array(moved, int), f"the id {name} has changed", remedy)
    return ids


def check_clusters(ledger: Ledger) -> Ints | None:
    """Each row's cluster by the user's column, once that groups the units as it did before."""
    table, name, old = ledger.table, ledger.setup.cluster, ledger.filled(KEY)
    if name is None or (old.all() and not find_name(table.names, name)):
        return None
    texts = spelled(as_written(table, name))
    if ledger.setup.id is None and not old.all():
        _refuse_stray_rows(ledger, ~old)
    refuse(table, texts == "", f"the cluster {name} is missing")
    logged = coded(ledger[CLUSTER][old])[0]
    clusters, distinct = coded(texts)
    if split(logged, clusters[old]).any():  # release 1 took 1.1 and 1.10 for one cluster
        clusters = coded(np.array(list(map(as_number, distinct)), object))[0][clusters]
    now = coded(clusters[old])[0]
    parted, merged = split(logged, now), split(now, logged)
    regrouped = np.flatnonzero(old)[parted if parted.any() else merged]
    remedy = f"units that share a value of {CLUSTER} must stay one cluster"
    refuse(table, regrouped, f"the cluster {name} has changed", remedy)
    _refuse_respelt(table, f"the cluster {name}", texts, old, zeros=True)
    return clusters


def _refuse_respelt(table: Table, what: str, texts: Texts, old: Bools, zeros: bool = False) -> None:
    """A newcomer to school north, beside North, would split it between two arms.

    With `zeros`, so would one to school 7 beside an earlier 007, as after a trip through Excel.
    """
    if old.all():
        return
    known = list(dict.fromkeys(texts[old].tolist()))
    distinct = list(dict.fromkeys([*known, *texts[~old].tolist()]))
    plain = plain_spellings(distinct)
    usual = {x.lstrip("0"): text for x, text in zip(plain, known, strict=False)} if zeros else {}
    if not usual and len(set(plain)) == len(plain):
        return
    seen: dict[str, str] = {}
    for place, (text, spelling) in enumerate(zip(distinct, plain, strict=True)):
        first = usual.get(spelling.lstrip("0")) or seen.setdefault(spelling, text)
        if first != text and place >= len(known):
            remedy = f'other rows spell it "{first}". Spell them alike, or further apart'
            refuse(table, texts == text, f'{what} is "{text}"', remedy)


def _users_columns(ledger: Ledger) -> list[str]:
    ours = {names.REWARD, *ledger.names}
    return [name for name in ledger.table.names if name not in ours]


def _refuse_stray_rows(ledger: Ledger, new: Bools) -> None:
    """Stata's import, like pandas, takes a spreadsheet's totals for one more row."""
    table, setup = ledger.table, ledger.setup
    roles = [
        find_name(table.names, x) for x in (setup.id, setup.cluster, *(setup.strata or ())) if x
    ]
    own = _users_columns(ledger)
    chosen = {*own[:_COLUMNS_JUDGED], *roles}
    columns = []
    for name in filter(chosen.__contains__, own):
        with suppress(InputError):  # a column that cannot be read matters only if it has a role
            columns.append(as_written(table, name))
    for row, kind in stray_rows(table, columns):
        if new[row]:
            raise stray_error(table, row, kind)


def _refuse_empty_rows(ledger: Ledger, rows: Ints) -> None:
    """An import from a spreadsheet often ends in empty rows, which are nobody."""
    table = ledger.table
    own = _users_columns(ledger)
    empty = rows[~ledger.filled(BATCH)[rows]] if own else rows[:0]
    for name in own:
        if len(empty):
            empty = empty[spelled(as_written(table, name))[empty] == ""]
    if len(empty) < len(table):  # a roster that is only a number of rows is still one
        refuse(table, empty, "every column is empty", "drop such rows, or fill in who they are")


def enrol(ledger: Ledger, ids: Texts | None, clusters: Ints | None) -> Ints:
    """Give each row without a key its key, its place in the roster and its cluster."""
    table, old = ledger.table, ledger.filled(KEY)
    rows = np.flatnonzero(~old)
    if not len(rows):
        return rows
    places = int(ledger[PLACE][old].max(initial=0)) + 1 + np.arange(len(rows))
    if places[-1] > MOST_UNITS:
        raise InputError(f"a roster holds at most {MOST_UNITS:,} units", Code.NO_ROOM)
    for name in ledger.setup.strata or ():
        if isinstance(column := as_written(table, name), TextCells):
            _refuse_respelt(table, f"the stratum {name}", spelled(column), old)
    if ids is None:
        if clusters is None:
            _refuse_stray_rows(ledger, ~old)
        _refuse_empty_rows(ledger, rows)
        keys = [f"row{place}" for place in places.tolist()]
    else:
        new = ids[rows].tolist()
        too_long = np.fromiter(map(len, new), int) > _LONGEST_ID
        refuse(table, rows[too_long], f"the id has more than {_LONGEST_ID} characters")
        keys = ["u" + (text if _PLAIN.fullmatch(text) else quote(text, safe="")) for text in new]
    ledger.put(KEY, rows, keys)
    refuse_repeats(table, ledger[KEY], f"the id {ledger.setup.id}")
    ledger.put(PLACE, rows, places)
    ledger.put(names.FORMAT, rows, ledger.format.VERSION)
    ledger.put(
        names.DESIGN, rows, ledger[names.DESIGN][old][0] if old.any() else as_text(ledger.setup)
    )
    for name in ledger.values.keys() & names.AT_FIRST:
        ledger.put(name, rows, names.AT_FIRST[name])
    if clusters is not None:
        _join_clusters(ledger, rows, old, clusters)
    return rows


def _join_clusters(ledger: Ledger, rows: Ints, old: Bools, clusters: Ints) -> None:
    """A new cluster takes its lowest key. Who joins an assigned cluster gets the cluster's arm."""
    order = np.concatenate([np.flatnonzero(old), rows[np.argsort(ledger[KEY][rows])]])
    head = order[firsts(clusters[order])][clusters[rows]]
    # A cluster keeps its key when the unit that gave it leaves, and that unit may join another.
    taken, fresh = set(ledger[CLUSTER][old].tolist()), ledger[KEY][head]
    while len(clashes := np.flatnonzero([key in taken for key in fresh.tolist()])):
        fresh[clashes] += "+"
    ledger.put(CLUSTER, rows, np.where(old[head], ledger[CLUSTER][head], fresh))
    late = ledger.assigned[head]
    for name in (names.ARM, names.ARM_FROM_0, BATCH, names.RULE, STRATUM, STRATUM_NAME):
        if name in ledger.values:
            ledger.put(name, rows[late], ledger[name][head[late]])
    if ledger.personal is not None:
        ledger.personal[:, rows[late]] = ledger.personal[:, head[late]]


def refuse_split_clusters(ledger: Ledger, rows: Ints, values: Ints, what: str) -> None:
    if ledger.setup.cluster:
        divided = split(coded(ledger[CLUSTER][rows])[0], values[rows])
        fault = f"a cluster is assigned whole, but {what} differs within one"
        refuse(ledger.table, rows[divided], fault)
