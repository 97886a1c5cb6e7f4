"""Why this method is reported, what it assumes, and how it allows for looking early."""

from collections.abc import Iterable, Iterator

from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import capitalized
from bbandits.result import Stored
from bbandits.text import wrapped


class Reasons(Question):
    @property
    def why(self) -> str:
        return f"{capitalized(self.method.title)} is reported because {self.method.reason}"

    @property
    def stopping(self) -> str:
        rule = self.experiment.rule
        stated = f"Stopping rule: {rule.describe()}." if rule else ""
        if rule and self.sample.batches_so_far > rule.looks:
            stated += " The batches after its last look were not monitored."
        return " ".join(filter(None, [stated, self.experiment.ending, self.method.about_looks()]))

    def lines(self) -> Iterator[str]:
        yield wrapped(f"{self.why} {self.method.assumptions()}")
        if self.stopping:
            yield wrapped(self.stopping)

    def notes(self) -> Iterable[str]:
        return [*self.method.notes(), *self.method.advice()]

    def remarks(self) -> list[str]:
        return [self.method.assumptions(), self.stopping, *self.method.notes()]

    def stored(self) -> dict[str, Stored]:
        return {"method": self.method.name, "reason": self.why}
