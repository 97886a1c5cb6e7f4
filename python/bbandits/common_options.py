"""Options that several commands take, each declared once."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from bbandits import parsing
from bbandits.engine.blocks import LARGEST_SEED
from bbandits.errors import InputError
from bbandits.options import Option
from bbandits.parsing import choice, number, whole
from bbandits.policies.base import MOST_BATCHES as MOST_BATCHES

MOST_ARMS = 1000
MOST_REPLICATIONS = 20_000_000

Data = Any | Path  # a DataFrame, a mapping of columns, a Table, or a file's path


def _executor(value: Any) -> Executor:
    if not isinstance(value, Executor):
        raise InputError("must be a concurrent.futures.Executor, such as Client.get_executor()")
    return value


DATA = Option("A .dta, .csv, .xlsx or .parquet file.", parsing.anything)
SEED = Option("Makes the results reproducible.", whole(0, LARGEST_SEED))
LEVEL = Option("Confidence level, in percent.", number(10, 99.99))
THREADS = Option(
    "The number of cores to use; by default all. It never changes a result.", whole(1, 1024)
)
EXECUTOR = Option(
    "Runs the blocks of replications in place of the cores here.", _executor, python_only=True
)
NOGRAPH = Option("Draw no graphs.")
PLOT_THOMPSON = Option("Plot each arm's Beta posterior before a batch.")
STACKED = Option("Plot the posteriors with a row for each arm.")

ARM = Option("The arm that is tested, from 0.", whole(0, MOST_ARMS))
REFERENCE_ARM = Option("The arm that others are compared with, from 0.", whole(0, MOST_ARMS))
TEST_VALUE = Option("The difference of means under the null.", number())
VARIANCE = Option(
    "guarded holds its level; published reproduces the SSC package.", choice("guarded", "published")
)
