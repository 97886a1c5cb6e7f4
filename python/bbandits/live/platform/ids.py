"""People as the log knows them: by a short hash of the id, never by the id itself."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256

import numpy as np

from bbandits.arrays import Ints

# Of 100,000 pending people in a batch of a million, one shares a known person's hash in one batch
# of 3,000. The counts then disagree, so the totals decide: see `timing._by_ids`.
_BYTES = 6


def hashed(ids: Sequence[str], batches: Ints) -> Ints:
    """The first bytes of the SHA-256 hash of "batch:id". Stata's import turns 007 into 7."""
    pairs = zip(batches.tolist(), ids, strict=True)
    texts = (f"{batch}:{id.lstrip('0')}" for batch, id in pairs)
    return _numbers(b"".join([sha256(text.encode()).digest()[:_BYTES] for text in texts]))


def packed(hashes: Ints) -> str:
    """Sorted, so that the text tells nothing of the rows' order."""
    wide = np.sort(hashes).astype(">i8").view(np.uint8).reshape(-1, 8)
    return b64encode(wide[:, -_BYTES:].tobytes()).decode()


def unpacked(texts: Iterable[str]) -> Ints:
    return _numbers(b64decode("".join(texts)))


def _numbers(raw: bytes) -> Ints:
    digits = np.frombuffer(raw, np.uint8).reshape(-1, _BYTES)
    return digits @ 256 ** np.arange(_BYTES - 1, -1, -1, dtype=np.int64)
