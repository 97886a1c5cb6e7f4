"""What an analysis may be asked, and the calls in which each option applies."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Annotated, Any

from bbandits import common_options as common
from bbandits.errors import InputError
from bbandits.figures.posteriors import MOST_PANELS
from bbandits.inference import multiplicity
from bbandits.options import Option, Options, When, given
from bbandits.parsing import Many, Rows, choice, number, text, whole

COLUMNS = Many(text, split=lambda typed: [typed])  # split once the table's names are known


def _regressor(value: Any) -> Any:
    if not all(hasattr(value, name) for name in ("fit", "predict", "get_params")):
        raise InputError("must be a scikit-learn regressor")
    return value


PAIRWISE = Option("Compare all pairs of arms.")
CONTRAST = Option(
    "Weights on the arms' means that sum to 0; a backslash starts another contrast.",
    Rows(Many(number(-1e9, 1e9), 1, common.MOST_ARMS)),
)
FACTORS = Option("The columns of the factors that the arms combine.", COLUMNS)
INTERACTIONS = Option("Add the factors' two-way interactions.", only=given("factors"))
OVER = Option("The column of subgroups, in each of which the contrasts are reported.", text)
METHOD = Option(
    "randomization, bols, aipw or ols; by default the most powerful that holds for the data.",
    lambda value: text(value).lower(),  # checked against the list of methods
)
MCOMPARE = Option(
    "holm, bonferroni or none; by default holm, or a step-down over several outcomes.",
    choice(*multiplicity.METHODS),
)
BATCH_WEIGHTS = Option(
    "How BOLS counts the batches: by their size, which is the default, or equal, which is the "
    "default under variance(published) and where the results set the sizes.",
    choice("equal", "size"),
)
STATIONARY = Option(
    "Assume that outcomes do not drift, which gives the randomization test more power.",
    only=When(
        "the randomization test",
        lambda options: options.method in (None, "randomization") and not options.anytime,
    ),
)
RERANDOMIZE = Option("The randomization test's draws.", whole(1, common.MOST_REPLICATIONS))
SEED = replace(common.SEED, help="The seed of the draws; without rerandomize it is 1 by default.")
ANYTIME = Option("Report p-values and intervals that hold however often you look.")
AIPW = Option("Add, for comparison, the AIPW that assumes no drift.")
COVARIATES = Option(
    "Columns, known before assignment, for which every method adjusts; i.x makes categories of x.",
    COLUMNS,
)
OTHER_OUTCOMES = Option("Further outcomes; the adjusted p-values hold over all of them.", COLUMNS)
INDEX = Option("Add the mean of the standardized outcomes.", only=given("other_outcomes"))
REVERSE = Option("The outcomes of the index of which less is better.", COLUMNS, given("index"))
CLUSTER_WEIGHTS = Option(
    "equal estimates the effect on the average cluster, and size that on the average person.",
    choice("equal", "size"),
)
TAKEUP = Option("The column that is 1 for those who took a treatment up; adds its effects.", text)
BOUNDS = Option("Add Lee's bounds for missing outcomes, even where attrition does not differ.")
BALANCE = Option("Columns, known before assignment, for a table of balance.", COLUMNS)
ESTIMAND = Option(
    "constant, or the average effect over all units; by default the average where a test finds "
    "that the effect changes over time.",
    choice("constant", "average"),
    When(
        "the methods randomization, bols and aipw",
        lambda options: options.method != "ols" and not options.anytime,
    ),
)
RULE = Option("Learn from these columns who should get which arm, and value that rule.", COLUMNS)
DEPTH = Option("The most questions that the rule asks of a unit.", whole(1, 3), given("rule"))
GENERATE = Option("A new column for the arm that the rule gives each row.", text, given("rule"))
EVALUATE = Option(
    "The column that holds each row's arm by a rule that was made elsewhere, which is valued.",
    text,
    When("no rule()", lambda options: not options.rule),
)
DETAIL = Option("Print the full report.")
MODEL = Option(
    "A scikit-learn regressor in place of ridge regression.",
    _regressor,
    When("covariates()", lambda options: options.covariates),
    python_only=True,
)
NO_PLOT = Option("Leave out the default graphs.")
PLOT_BATCHES = Option(
    "The batches before which posteriors are plotted, by position from 0.",
    Many(whole(0, common.MOST_BATCHES), 1, MOST_PANELS),
    given("plot_thompson", "stacked"),
)


@dataclass(frozen=True, kw_only=True)
class InquiryOptions(Options):
    pairwise: Annotated[bool, PAIRWISE] = False
    contrast: Annotated[tuple[tuple[float, ...], ...] | None, CONTRAST] = None
    factors: Annotated[tuple[str, ...] | None, FACTORS] = None
    interactions: Annotated[bool, INTERACTIONS] = False
    over: Annotated[str | None, OVER] = None
    method: Annotated[str | None, METHOD] = None
    test_value: Annotated[float, common.TEST_VALUE] = 0.0
    level: Annotated[float, common.LEVEL] = 95.0
    mcompare: Annotated[str | None, MCOMPARE] = None
    variance: Annotated[str, common.VARIANCE] = "guarded"
    batch_weights: Annotated[str | None, BATCH_WEIGHTS] = None
    anytime: Annotated[bool, ANYTIME] = False
    stationary: Annotated[bool, STATIONARY] = False
    rerandomize: Annotated[int | None, RERANDOMIZE] = None
    seed: Annotated[int | None, SEED] = None
    threads: Annotated[int | None, common.THREADS] = None
    executor: Annotated[Executor | None, common.EXECUTOR] = None
    aipw: Annotated[bool, AIPW] = False
    covariates: Annotated[tuple[str, ...] | None, COVARIATES] = None
    model: Annotated[Any, MODEL] = None
    other_outcomes: Annotated[tuple[str, ...], OTHER_OUTCOMES] = ()
    index: Annotated[bool, INDEX] = False
    reverse: Annotated[tuple[str, ...], REVERSE] = ()
    cluster_weights: Annotated[str | None, CLUSTER_WEIGHTS] = None
    takeup: Annotated[str | None, TAKEUP] = None
    bounds: Annotated[bool, BOUNDS] = False
    balance: Annotated[tuple[str, ...] | None, BALANCE] = None
    estimand: Annotated[str | None, ESTIMAND] = None
    rule: Annotated[tuple[str, ...] | None, RULE] = None
    depth: Annotated[int, DEPTH] = 2
    generate: Annotated[str | None, GENERATE] = None
    evaluate: Annotated[str | None, EVALUATE] = None
    detail: Annotated[bool, DETAIL] = False
    plot_thompson: Annotated[bool, common.PLOT_THOMPSON] = False
    stacked: Annotated[bool, common.STACKED] = False
    plot_batches: Annotated[tuple[int, ...] | None, PLOT_BATCHES] = None
    no_plot: Annotated[bool, NO_PLOT] = False
    nograph: Annotated[bool, common.NOGRAPH] = False

    @property
    def is_detailed(self) -> bool:
        return self.detail or self.variance == "published"

    @property
    def wanted_method(self) -> str | None:
        return "anytime" if self.anytime else self.method

    @property
    def asks_for_draws(self) -> bool:
        return bool(self.rerandomize or self.stationary or self.method == "randomization")
