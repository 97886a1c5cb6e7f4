"""Format version 3: a coding of the outcomes, boundaries by the units, and policy(linear).

A batch whose units share their probabilities is drawn as in version 2.
"""

from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.live.columns import AT_FIRST, MODEL, VALUES
from bbandits.live.formats import version2
from bbandits.live.formats.hashing import hashes
from bbandits.live.records import Plan, Setup
from bbandits.live.rows import Texts

VERSION = 3
SEALED = (VALUES, MODEL, *version2.SEALED)
draw = version2.draw

# A value is logged as a code of two digits in base 64, and 0 stands for a missing one. A number's
# code counts steps of a standard deviation, from ZERO at the mean.
ZERO, STEPS = 2048, 256
_DIGITS = np.frombuffer(f"{ascii_uppercase}{ascii_lowercase}{digits}-_".encode(), np.uint8)
_SHORTEST_PIECE = 60


def audit_columns(setup: Setup) -> list[str]:
    *columns, check = version2.audit_columns(setup)
    return [*columns, VALUES, MODEL, check] if setup.variables else [*columns, check]


def draw_each(plan: Plan, shares: Floats, keys: Sequence[str]) -> Ints:
    """Each key's arm, from its own row of `shares`."""
    edges = shares.cumsum(axis=1)
    point = (hashes(plan, keys) >> np.uint64(11)) / 2.0**53 * edges[:, -1]
    return np.count_nonzero(edges[:, :-1] <= point[:, None], axis=1)  # type: ignore[no-any-return]


def number_codes(standardized: Floats) -> Ints:
    steps = np.rint(standardized * STEPS).clip(1 - ZERO, ZERO - 1)
    return np.where(np.isfinite(standardized), ZERO + steps, 0).astype(np.int16)


def packed(codes: Ints) -> Texts:
    """From rows x variables to each row's text."""
    text = np.full((len(codes), 1 + 2 * codes.shape[1]), ord(AT_FIRST[VALUES]), np.uint32)
    text[:, 1::2], text[:, 2::2] = _DIGITS[codes >> 6], _DIGITS[codes & 63]
    return text.view(f"U{text.shape[1]}")[:, 0].astype(object)


def unpacked(texts: Texts, variables: int) -> tuple[Ints, Ints]:
    """Rows x variables, and how many of them each row holds. Raises ValueError if not ASCII."""
    width, value = 1 + 2 * variables, np.zeros(256, np.int16)
    value[_DIGITS] = np.arange(len(_DIGITS))
    text = texts.astype(f"S{width}").view(np.uint8).reshape(-1, width)
    return value[text[:, 1::2]] << 6 | value[text[:, 2::2]], np.count_nonzero(text[:, 2::2], axis=1)


def in_pieces(text: str, rows: int) -> list[str]:
    """For the first of so many rows. A file stores every cell as wide as its column's widest."""
    size = max(_SHORTEST_PIECE, -(-len(text) // rows))
    return [AT_FIRST[MODEL] + text[at : at + size] for at in range(0, len(text), size)]


def joined(pieces: Texts) -> str:
    return "".join([piece[1:] for piece in pieces.tolist()])
