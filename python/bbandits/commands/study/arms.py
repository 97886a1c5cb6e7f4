"""The plan's arms among those of the data, which may list them in another order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Ints
from bbandits.errors import InputError
from bbandits.io.levels import Levels
from bbandits.io.spelling import plain_spellings


class PlannedArms(NamedTuple):
    """Arms are matched by the plan's labels where the data bear them, and else by position."""

    labels: Sequence[str]
    reference: int

    def _numbers(self, arms: Levels) -> list[int] | None:
        """The plan's number for each of these arms, if it knows them all."""
        planned, names = plain_spellings(self.labels), plain_spellings(arms.names)
        return list(map(planned.index, names)) if set(names) <= set(planned) else None

    def order_of(self, arms: Levels) -> Ints:
        return np.argsort(self._numbers(arms) or range(len(arms)))

    def reference_among(self, arms: Levels) -> int:
        planned, names = plain_spellings(self.labels), plain_spellings(arms.names)
        if planned and planned[self.reference] in names:
            return names.index(planned[self.reference])
        # The alphabet's order would make any arm the reference, or the one with a fixed share.
        is_other = bool(planned) and (arms.is_text or bool(set(planned) & set(names)))
        if self.reference >= len(arms) or is_other:
            name = self.labels[self.reference] if planned else f"arm {self.reference}"
            raise InputError(
                f"the plan's reference is {name}, but the arms in {arms.column} are "
                f"{', '.join(arms.names[:20])}. Spell them as the plan does, or name the reference "
                "in base()"
            )
        return self.reference
