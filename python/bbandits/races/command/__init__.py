"""Race agents on the textbook testbeds."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Annotated, Any

from bbandits import common_options as common
from bbandits.engine.blocks import seed_or_new
from bbandits.engine.workers import Workers
from bbandits.options import Option, When, command
from bbandits.parsing import Many, anything, choice, whole
from bbandits.races.command.figures import CURVES, STUDY, figures_to_draw
from bbandits.races.command.result import RaceResult
from bbandits.races.command.testbed_options import MOST_STEPS, TestbedOptions
from bbandits.races.notation import entrants_from
from bbandits.races.run import Race
from bbandits.races.testbeds import DEFAULT_STEPS

FINAL_STEPS = 100

AGENTS = Option(
    "The agents are greedy, softmax, ucb, ucb2, gradient and thompson. Settings go in parentheses, "
    "as in 'greedy(eps(0.1) step(0.1))', and a list of values gives an agent for each.",
    Many(anything, split=lambda text: [text]),
)
STEPS = Option(
    "The number of pulls in a run. The default is 1,000, or 2,000 for the shuffle testbed and "
    "5,000 for the walk.",
    whole(1, MOST_STEPS),
)
RUNS = Option("The number of runs, each on a fresh problem.", whole(1, common.MOST_REPLICATIONS))
SIZE = Option("The number of pulls in a batch. Agents learn only between batches.", STEPS.parse)
WINDOW = Option(
    "The first and the last step that the summary's final columns cover. By default they cover "
    f"the last {FINAL_STEPS}.",
    Many(STEPS.parse, 2, 2),
)
DRAWN = When("graphs, which nograph turns off", lambda options: not options.nograph)
PLOT = Option(
    "The figures to draw, among reward, optimal, regret, logregret and study. The default is all.",
    Many(choice(*(name.lower() for name in (*CURVES, STUDY))), split=str.split),
    DRAWN,
)


@dataclass(frozen=True, kw_only=True)
class RaceOptions(TestbedOptions):
    agents: Annotated[str | Sequence[Any], AGENTS.by_position()]
    steps: Annotated[int | None, STEPS] = None
    runs: Annotated[int, RUNS] = 2000
    size: Annotated[int, SIZE] = Race.size
    window: Annotated[Sequence[int] | None, WINDOW] = None
    plot: Annotated[Sequence[str] | None, PLOT] = None
    level: Annotated[float, common.LEVEL.when(DRAWN)] = 95.0
    seed: Annotated[int | None, common.SEED] = None
    threads: Annotated[int | None, common.THREADS] = None
    executor: Annotated[Executor | None, common.EXECUTOR] = None
    nograph: Annotated[bool, common.NOGRAPH] = False


@command
def race(options: RaceOptions) -> RaceResult:
    """Race bandit agents on the same problems, and compare their reward and regret."""
    steps = options.steps or DEFAULT_STEPS[options.testbed]
    testbed = options.to_testbed(steps, default_shuffle=steps // 2)
    entrants = entrants_from(options.agents)
    figures = () if options.nograph else figures_to_draw(entrants, options.plot)
    first, last = options.window or (max(steps - FINAL_STEPS, 0) + 1, steps)
    contest = Race(entrants, testbed, options.runs, [(1, steps), (first, last)], options.size)
    seed = seed_or_new(options.seed)
    scores = contest.run(seed, Workers(options.threads, options.executor))
    return RaceResult(contest, seed, scores, figures, options.level)
