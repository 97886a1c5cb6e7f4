"""The file in which a platform finds the next batch's wave, arms, probabilities and ranges."""

import csv
import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from bbandits.live.platform.allocate import HIGHEST_DRAW, ranges
from bbandits.live.platform.log import Entry

SUFFIXES = (".csv", ".json")
_KEY = "arm_key"  # SurveyCTO indexes a column whose name ends in _key
_HEADING = "bbandits_next"


def wave_of(entry: Entry) -> int:
    """The batch's number; or, where the data number their batches from elsewhere, the next one."""
    numbers = [int(name) for name in entry.batches if name.isdecimal()]
    in_a_row = numbers and len(numbers) == len(entry.batches) == numbers[-1] - numbers[0] + 1
    return numbers[-1] + 1 if in_a_row else entry.plan.batch


def _arms(entry: Entry, stratum: str | None = None) -> list[dict[str, Any]]:
    """None stands for any stratum that has no probabilities of its own. A stop has no arms."""
    if entry.plan.stop:
        return []
    shares = entry.probabilities[-1] if stratum is None else entry.shares_of(stratum)
    low, high = (ends[0].tolist() for ends in ranges(np.array([shares])))
    rows = zip(entry.arms, shares, low, high, strict=True)
    return [dict(zip(("arm", "probability", "low", "high"), row, strict=True)) for row in rows]


def handover(entry: Entry, suffix: str) -> str:
    wave, arms = wave_of(entry), _arms(entry)
    strata = {name: _arms(entry, name) for name in entry.strata if name and entry.plan.targeted}
    if suffix == ".json":
        content = {_HEADING: 1, "wave": wave, "stopped": bool(entry.plan.stop)}
        content |= {"highest": HIGHEST_DRAW, "arms": arms, "strata": strata}  # type: ignore[dict-item]
        return json.dumps(content, indent=1) + "\n"
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([_KEY, "wave", "stratum", "arm", "probability", "low", "high"])
    for stratum, own in ({"": arms} | strata).items():
        for place, arm in enumerate(own, 1):
            key = f"{stratum}/{place}" if stratum else place
            writer.writerow([key, wave, stratum, *arm.values()])
    return text.getvalue()


def is_handover(path: Path) -> bool:
    """Whether an earlier call wrote this file, which each batch then overwrites."""
    try:
        with path.open("rb") as file:
            start = file.read(64)
    except OSError:
        return False
    return start.startswith((f"{_KEY},wave,".encode(), f'{{\n "{_HEADING}"'.encode()))
