"""What every command returns: a report, a table, stored results and figures, all as data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bbandits.arrays import Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.figures.spec import Figure
from bbandits.io.column import Column
from bbandits.io.files import Saved
from bbandits.text import as_html

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure as Drawing

    from bbandits.io.journal import JournalTable


@dataclass(frozen=True)
class Matrix:
    """Two-dimensional. Names are plain identifiers such as arm1, never a user's labels."""

    values: Floats
    rows: Sequence[str] | None = None
    columns: Sequence[str] | None = None
    labels: Sequence[str] | None = None  # the rows as the user knows them, for pandas
    column_labels: Sequence[str] | None = None

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = self.column_labels or self.columns
        return pd.DataFrame(self.values, index=self.labels or self.rows, columns=columns)


Stored = float | str | Matrix


class Result(ABC):
    """Subclasses are frozen dataclasses, declared with repr=False so that the report shows.

    Every stored result is also an attribute, so no field may take the name of one.
    """

    @abstractmethod
    def report(self) -> str:
        """The tables that every front end prints."""

    @abstractmethod
    def columns(self) -> Sequence[Column]:
        """The table that the command leaves."""

    @abstractmethod
    def stored(self) -> Mapping[str, Stored]:
        """What Stata keeps in e()."""

    def figures(self) -> Mapping[str, Figure]:
        return {}

    def journal(self) -> "JournalTable | None":
        """The table as a journal prints it, which .tex and .xlsx files get."""
        return None

    def rows_used(self) -> Ints | None:
        """The positions of the rows of the user's table from which it estimates, if it does."""
        return None

    def generated(self) -> Sequence[Column]:
        """Variables that the user asked for, with a value for each row of their table."""
        return ()

    def add_to(self, data: "pd.DataFrame") -> "pd.DataFrame":
        """A copy of the data that the command read, with the variable that `generate` named."""
        from bbandits.io.values import frame_values

        if not (columns := self.generated()):
            raise InputError("there is no new variable: name one with generate()")
        for column in columns:
            if column.name in data:
                raise InputError(f"variable {column.name} already defined", Code.ALREADY_DEFINED)
            if len(column.values) != len(data):
                message = f"the command read {len(column.values):,} rows, not {len(data):,}"
                raise InputError(message, Code.BAD_DATA)
        return data.assign(**{column.name: frame_values(column) for column in columns})

    def to_frame(self) -> "pd.DataFrame":
        from bbandits.io.values import to_frame

        return to_frame(self.columns())

    def save(self, path: str | Path, replace: bool = False) -> Saved:
        """Write the table as .dta, .csv, .xlsx, .parquet or .tex.

        An earlier file that may hold outcomes is kept, and `backup` of the answer names it.
        """
        from bbandits.io.write import save

        return save(self.columns(), path, replace, journal=self.journal())

    def save_figures(self, path: str | Path, replace: bool = False) -> list[Path]:
        """Write .png, .svg or .pdf. Where there are several figures, their names join the stem."""
        from bbandits.figures.pyplot import save

        return save(self._chosen_figures(), path, replace)

    def plot(self, *names: str) -> dict[str, "Drawing"]:
        """The figures of these names, or all, as new matplotlib figures that you may change.

        They belong to pyplot, so a notebook shows them, and so does `pyplot.show()`.
        """
        from matplotlib import pyplot

        from bbandits.figures.pyplot import draw

        return {name: draw(x, pyplot.figure()) for name, x in self._chosen_figures(*names).items()}

    def _chosen_figures(self, *names: str) -> Mapping[str, Figure]:
        if not (figures := self.figures()):
            raise InputError("there is no figure: with these options none is drawn")
        for name in names:
            if name not in figures:
                raise InputError(f"there is no figure {name}; there are {', '.join(figures)}")
        return {name: figures[name] for name in names or figures}

    def __getitem__(self, name: str) -> Any:
        """A stored result: a number, text, or an array for a matrix."""
        value = self.stored()[name]
        return value.values if isinstance(value, Matrix) else value

    def __getattr__(self, name: str) -> Any:
        """A stored result, with a matrix as a labelled DataFrame."""
        # A failure inside a property also ends here, and must not pass for an unknown name.
        if name.startswith("_") or hasattr(type(self), name):
            return object.__getattribute__(self, name)
        stored = self.stored()
        if name in stored:
            value = stored[name]
            return value.to_frame() if isinstance(value, Matrix) else value
        if name == "table":
            return self.to_frame()
        raise AttributeError(f"this result has no {name!r}; it holds {', '.join(stored)}")

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.stored(), "table"})

    def __repr__(self) -> str:
        return self.report()

    def _repr_html_(self) -> str:
        return as_html(self.report())


def numbered(stem: str, count: int, first: int = 0) -> list[str]:
    return [f"{stem}{i}" for i in range(first, first + count)]
