"""The options that describe a testbed, which races and Gymnasium environments share."""

from dataclasses import dataclass
from typing import Annotated

from bbandits.options import Option, Options, When
from bbandits.parsing import Many, choice, number, whole
from bbandits.races.testbeds import DEFAULT_STEPS, LARGEST, MOST_ARMS, Testbed

MOST_STEPS = 10**7
DEFAULT_ARMS = 10


def _on(*names: str) -> When:
    where = " or ".join(f"the {name} testbed" for name in names)
    return When(where, lambda options: options.testbed in names)


def _drawn_on(*names: str) -> When:
    on = _on(*names)
    return When(f"{on.description}, without means()", lambda x: on.holds(x) and not x.means)


_SIGNED, _POSITIVE = number(-LARGEST, LARGEST), number(0, LARGEST)

TESTBED = Option("The testbed is gaussian, bernoulli, walk or shuffle.", choice(*DEFAULT_STEPS))
ARMS = Option(
    f"The number of arms. The default is {DEFAULT_ARMS}, or one for each of the means.",
    whole(2, MOST_ARMS),
)
MEANS = Option("The true means that every run starts with.", Many(_SIGNED, 2))
CENTER = Option("The mean of the true means.", _SIGNED, _drawn_on("gaussian", "walk"))
SPREAD = Option("The standard deviation of the true means.", _POSITIVE, _drawn_on("gaussian"))
NOISE = Option("The standard deviation of a reward.", _POSITIVE, _on("gaussian", "walk"))
WALK = Option("The standard deviation of a mean's move at each step.", _POSITIVE, _on("walk"))
SHUFFLE_AT = Option(
    "The last step before the shuffle. By default it comes halfway.",
    whole(1, MOST_STEPS),
    _on("shuffle"),
)


@dataclass(frozen=True, kw_only=True)
class TestbedOptions(Options):
    testbed: Annotated[str, TESTBED] = "gaussian"
    arms: Annotated[int | None, ARMS] = None
    means: Annotated[tuple[float, ...] | None, MEANS] = None
    center: Annotated[float, CENTER] = Testbed.center
    spread: Annotated[float, SPREAD] = Testbed.spread
    noise: Annotated[float, NOISE] = Testbed.noise
    walk: Annotated[float, WALK] = Testbed.walk
    shuffle_at: Annotated[int | None, SHUFFLE_AT] = None

    def to_testbed(self, steps: int, default_shuffle: int) -> Testbed:
        return Testbed(
            name=self.testbed,
            arms=self.arms or (len(self.means) if self.means else DEFAULT_ARMS),
            steps=steps,
            shuffle_at=self.shuffle_at or default_shuffle,
            means=self.means,
            center=self.center,
            spread=self.spread,
            noise=self.noise,
            walk=self.walk,
        )
