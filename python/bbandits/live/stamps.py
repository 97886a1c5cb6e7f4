"""Whether a file is still as a command found it, so that of two at once only one writes."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bbandits.errors import Code, InputError
from bbandits.io.files import local_path


def path_of(data: Any) -> Path | None:
    return local_path(data) if isinstance(data, str | os.PathLike) else None


def same_file(first: Path | None, second: Path | None) -> bool:
    if not (first and second):
        return False
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)  # also where the system ignores the case of names
    return os.path.realpath(first) == os.path.realpath(second)


@dataclass(frozen=True)
class Stamp:
    """A file as it stood before the command read it, or made up its mind to write it."""

    path: Path | None = None
    state: tuple[int, int, int] | None = None

    @classmethod
    def of(cls, data: Any) -> "Stamp":
        path = path_of(data)
        if not (path and os.path.isfile(path)):
            return cls(path)
        status = path.stat()
        return cls(path, (status.st_ino, status.st_size, status.st_mtime_ns))

    def refuse_if_changed(self) -> None:
        if Stamp.of(self.path) != self:
            raise InputError(
                f"{self.path} was saved by another program while this command ran, and this "
                "command has changed nothing. Look at the file before you run it again",
                Code.FILE_NOT_OPENED,
            )
