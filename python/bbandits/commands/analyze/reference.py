"""The arm with which the others are compared."""

import numpy as np

from bbandits.commands.analyze.options import AnalyzeOptions
from bbandits.errors import Code, InputError
from bbandits.io.levels import Levels, code_text
from bbandits.model.sample import Sample


def reference_arm(sample: Sample, options: AnalyzeOptions, default: int = 0) -> int:
    """Its position among the arms, which are sorted or else in a logged design's order."""
    units, reference = sample.by_arm.count, _position(sample.arms, options, default)
    if np.count_nonzero(units) < 2:
        raise InputError(
            f"{sample.arms.column} has rewards for only one arm; a comparison needs two",
            Code.BAD_DATA,
        )
    if not units[reference]:
        raise InputError(
            f"the reference arm {sample.arms.names[reference]} has no reward; "
            "choose another with base()",
            Code.BAD_DATA,
        )
    return reference


def _position(arms: Levels, options: AnalyzeOptions, default: int) -> int:
    position: int | None = options.reference_arm
    if options.planned_arms and position is None and options.base is None:
        return options.planned_arms.reference_among(arms)
    if position is None:
        return default if options.base is None else arms.position(options.base)
    codes = arms.labels if arms.is_text else [code_text(code) for code in arms.codes]
    is_code = str(position) in codes
    if position >= len(arms):
        hint = f"; for the arm coded {position}, set base() to {position}" if is_code else ""
        raise InputError(
            f"reference_arm() must be from 0 to {len(arms) - 1}: it is a position among the "
            f"sorted arms{hint}"
        )
    if is_code and codes[position] != str(position):
        raise InputError(
            f"reference_arm() counts the sorted arms from 0, so {position} means the arm coded "
            f"{codes[position]}, not the one coded {position}; name the reference with base()"
        )
    return position
