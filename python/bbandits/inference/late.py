"""Which of the last batches still lack so many outcomes that their means would mislead."""

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.inference.constants import LATE_KEPT, LATE_RATIO, LATE_Z, UNITS_IN_A_PERIOD


def timely_batches(assigned: Floats, known: Floats) -> int:
    """The number of batches before the late ones, from each batch's units and known outcomes.

    Successes are often reported first. The batches after a cut are late if their share of known
    outcomes is far below that of the batches before it, and of the last of those. The clearest cut
    is made, and then the next. A large batch with no outcome at all is pending, and has no say.
    """
    units = (assigned * ((known > 0) | (assigned < UNITS_IN_A_PERIOD))).cumsum()
    seen, own = known.cumsum(), ratio(known, assigned * (known > 0))
    end = len(known)
    while end > 1:
        n, m = units[: end - 1], units[end - 1] - units[: end - 1]
        before, after = ratio(seen[: end - 1], n), ratio(seen[end - 1] - seen[: end - 1], m)
        share = seen[end - 1] / units[end - 1]
        z = ratio(before - after, np.sqrt(share * (1 - share) * ratio(n + m, n * m)))
        is_late = (z > LATE_Z) & (after < LATE_RATIO * np.fmin(before, own[: end - 1]))
        is_late &= seen[: end - 1] >= LATE_KEPT * seen[-1]
        if not is_late.any():
            break
        end = int(np.where(is_late, z, 0).argmax()) + 1
    return end
