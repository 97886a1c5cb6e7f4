"""Codes and words with which surveys record that there was no answer, such as -99 or Refused.

A code is known by its shape and by standing apart from the real answers, so that an amount of 99
among others passes. The ratios below are checked in tests/io_formats/test_outcomes.py.
"""

import re

import numpy as np

from bbandits.arrays import Floats
from bbandits.io.levels import distinct_values
from bbandits.io.spelling import plain_spellings

# How many times as far from 0 as the real answers a code stands, at the least.
_BEYOND_A_SCALE = 3  # 99 among the days of a month
_BEYOND_AMOUNTS = 5  # 999 among scores up to 100
_BEYOND_PRICES = 20  # a short list of prices may well go from 99 to 999
_BELOW_LOSSES = 2  # nothing is priced at -99
_MOST_PRICES = 10  # distinct values
_FEWEST_ROWS = 3  # that hold a code of one digit: one or two may be the tail of a count or a change
_NEAR, _THIN = 4, 0.25  # a change thins out: under this share lies within so much of its lowest

_LONG_CODE = re.compile(r"-?(([5-9])\2+|9+[5-8])|-9+\d")
_NO_ANSWER = re.compile(
    r"\b(refus(ed|al|es?)|(do not|don'?t|does not|doesn'?t) know|dk|dnk|no (answer|response|data)"
    r"|not (applicable|asked|answered|ascertained|stated|reported)|inapplicable|missing|skipped"
    r"|(prefers?|rather) not|(declined?s?|want|wish) to (say|answer)|can'?t (say|choose)|unknown"
    r"|no sabe|no responde|ne sait pas|weiss nicht|keine angabe|não sabe)\b"
)


def says_no_answer(label: str) -> bool:
    return bool(_NO_ANSWER.search(plain_spellings([label])[0]))


def may_be_code(value: float) -> bool:
    if not value.is_integer():
        return False
    return -9 <= value < 0 or value in (7, 8, 9) or _is_long(value)


def _is_long(value: float) -> bool:
    return value.is_integer() and bool(_LONG_CODE.fullmatch(str(int(value))))


def codes_among(values: Floats) -> list[float]:
    """Those of the known values, at either end, that look like codes for no answer."""
    distinct, places = distinct_values(values)
    rows = np.bincount(places)
    low, high = 0, len(distinct)
    while low < high and distinct[low] < 0 and may_be_code(float(distinct[low])):
        low += 1
    while high > low and distinct[high - 1] > 0 and may_be_code(float(distinct[high - 1])):
        high -= 1
    real = distinct[low:high]
    suspects = sorted([*distinct[:low].tolist(), *distinct[high:].tolist()], key=abs)
    codes = []
    for value in suspects:  # from the inside out, since one that is real vouches for the next
        near = rows[(value < distinct) & (distinct <= value + _NEAR) & (distinct >= 0)].sum()
        is_tail = 0 < value < 10 or 0 < near < _THIN * len(values)
        is_rare = is_tail and rows[distinct.searchsorted(value)] < _FEWEST_ROWS
        if not is_rare and _stands_apart(value, real):
            codes.append(value)
        else:
            real = np.sort(np.append(real, value))
    return sorted(codes)


def _is_scale(real: Floats) -> bool:
    """Whole numbers that fill at least half of their range, as ratings and counts do."""
    return len(real) > 1 and not (real % 1).any() and 2 * len(real) > np.ptp(real)


def _stands_apart(value: float, real: Floats) -> bool:
    if not _is_long(value):
        return _is_scale(real) and _is_short_code(value, real)
    if value < 0:
        return bool(value <= _BELOW_LOSSES * real.min(initial=0))
    reach = np.abs(real).max(initial=0)
    amounts = _BEYOND_AMOUNTS if len(real) > _MOST_PRICES else _BEYOND_PRICES
    return bool(reach and value >= reach * (_BEYOND_A_SCALE if _is_scale(real) else amounts))


def _is_short_code(value: float, scale: Floats) -> bool:
    """One digit is a code only where it breaks the scale: -1, 0, 1 is one, and so are counts."""
    low, high = scale[0], scale[-1]
    if value > 0:
        return bool((low, high) == (0, 1) or (low == 1 and high <= 5 and value > 7))
    return bool(low >= 0 if value <= -7 else low > 0 and high > 2 - value)
