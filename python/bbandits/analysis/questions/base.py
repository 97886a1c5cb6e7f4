"""A question takes an experiment and a method, and answers with a section of the report."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, TypeVar

from bbandits.analysis.methods.base import Method
from bbandits.figures.spec import Figure
from bbandits.io.column import Column
from bbandits.io.journal import Entry, JournalTable
from bbandits.result import Stored

Q = TypeVar("Q", bound="Question")


class Question:
    """A subclass overrides what it has to say, and is listed in QUESTIONS.

    The user's table is read, and long work is done, in `answer`. All else is asked for later, or
    never, so cheap figures are best made there, as cached properties.
    """

    continues: ClassVar[bool] = False  # whether its lines follow the last section without a gap

    def __init__(self, method: Method, earlier: Sequence["Question"]) -> None:
        self.method, self.inquiry, self._earlier = method, method.inquiry, earlier
        self.experiment, self.options = method.experiment, method.options
        self.sample = self.inquiry.sample

    def applies(self) -> bool:
        return True

    def check(self) -> None:
        """Refuse the options that do not fit the data. No long work has been done yet."""

    def answer(self) -> None:
        """Do whatever must be done while the command runs."""

    def earlier(self, kind: type[Q]) -> Q:
        """A question that stands before this one in the list, and always applies."""
        return next(question for question in self._earlier if isinstance(question, kind))

    def lines(self) -> Iterable[str]:
        """Its section of the report."""
        return ()

    def notes(self) -> Iterable[str]:
        """What else the reader must know, each in a sentence or two. They end the report."""
        return ()

    def stored(self) -> Mapping[str, Stored]:
        return {}

    def figures(self) -> Mapping[str, Figure]:
        return {}

    def footer(self, decimals: int) -> Iterable[Sequence[Entry]]:
        """Its rows beneath the journal's main table."""
        return ()

    def remarks(self) -> Iterable[str]:
        """Its sentences in that table's note: whatever bears on the estimates."""
        return self.notes()

    def journal(self) -> Mapping[str, JournalTable]:
        """Its own tables for a journal, by a short name."""
        return {}

    def generated(self) -> Iterable[Column]:
        """Variables for the user's table, with a value for each of its rows."""
        return ()
