"""Where a command's table goes. Each place is checked when made, before any work is done."""

import dataclasses
import re
from typing import Protocol

import numpy as np
import sfi

from bbandits.errors import Code, InputError
from bbandits.result import Result
from bbandits.stata.arguments import file_named, local, target
from bbandits.stata.dataset import StataTable, add, current_frame, fill, scratch_frame

# The ends of the names that `tempfile` gives, St12345.000001 and ST_1a2c_000001.tmp, which the
# user may have extended. `use` adds no suffix to such a name, so neither may we.
_TEMPORARY = re.compile(r"\.(\d+|tmp)\w*")


class Output(Protocol):
    def write(self, result: Result) -> str:
        """Return a line for the report, or nothing."""


class InMemory:
    """Replaces the data. The ado's `preserve` brings them back if this fails half way."""

    def __init__(self) -> None:
        holds_data = sfi.Data.getVarCount() > 0
        if holds_data and sfi.Scalar.getValue("c(changed)") and not local("clear"):
            raise InputError(
                "no; dataset in memory has changed since last saved\n"
                "Save it, or add the option clear to discard it, or frame() to keep it.",
                Code.UNSAVED_DATA,
            )

    def write(self, result: Result) -> str:
        columns = result.columns()
        sfi.SFIToolkit.stata("clear")
        fill(current_frame(), columns)
        # The seed brings simulated data back, so the next command may replace them unasked.
        sfi.SFIToolkit.stata("mata: st_updata(0)")
        return ""


class InFrame:
    def __init__(self, option: str = "frame") -> None:
        self.name, self.replace = target(option)
        if not sfi.SFIToolkit.isValidName(self.name):
            raise InputError(f"{option}() takes a name, then perhaps replace; not {local(option)}")
        if self.name == current_frame():
            raise InputError(f"{option}() must name a frame other than the current one")
        sfi.SFIToolkit.stata(f"capture frame {self.name}: count")
        self.exists = sfi.Scalar.getValue("c(rc)") == 0
        if self.exists and not self.replace:
            raise InputError(
                f"frame {self.name} already exists: type {option}({self.name}, replace)",
                Code.ALREADY_DEFINED,
            )

    def write(self, result: Result) -> str:
        with scratch_frame(result.columns()) as scratch:
            if self.exists:
                sfi.SFIToolkit.stata(f"frame drop {self.name}")
            sfi.SFIToolkit.stata(f"frame rename {scratch} {self.name}")
        return ""


class InFile:
    def __init__(self, option: str = "saving") -> None:
        from bbandits.io.write import check_target

        name, self.replace = target(option)
        if not name:
            raise InputError(f"{option}() takes the name of a file, then perhaps replace")
        path = file_named(name)
        self.path = path if path.suffix else path.with_suffix(".dta")
        self.temporary = bool(_TEMPORARY.fullmatch(path.suffix))
        check_target(self.path, self.replace, ".dta" if self.temporary else None)

    def write(self, result: Result) -> str:
        from bbandits.io.write import save

        if self.temporary:
            return save(result.columns(), self.path, self.replace, ".dta").report()
        return result.save(self.path, self.replace).report()


class NewVariable:
    """generate(): a value for each of the table's rows, and missing in the data's other rows."""

    def __init__(self, name: str, table: StataTable) -> None:
        if not sfi.SFIToolkit.isValidVariableName(name):
            raise InputError(f"generate() takes the name of a new variable, not {name}")
        if name in table.names:
            raise InputError(f"variable {name} already defined", Code.ALREADY_DEFINED)
        self.rows = table.rows

    def write(self, result: Result) -> str:
        for column in result.generated():
            blank, kind = ("", object) if column.is_text else (np.nan, float)
            values = np.full(sfi.Data.getObsTotal(), blank, kind)
            values[self.rows] = column.values
            whole = column.whole or column.values.dtype.kind in "iub"
            add(sfi.Data, dataclasses.replace(column, values=values, whole=whole))
        return ""


def in_place_of_the_data() -> list[Output]:
    if local("frame") and local("clear"):
        raise InputError("clear does not apply with frame(), which leaves the data alone")
    return [InFrame() if local("frame") else InMemory()]


def beside_the_data() -> list[Output]:
    files: list[Output] = [InFile()] if local("saving") else []
    return files + ([InFrame()] if local("frame") else [])
