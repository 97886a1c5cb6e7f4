"""The options that several commands take, under the name by which the commands import them."""

from bbandits.common_options import ARM as ARM
from bbandits.common_options import DATA as DATA
from bbandits.common_options import EXECUTOR as EXECUTOR
from bbandits.common_options import LEVEL as LEVEL
from bbandits.common_options import MOST_ARMS as MOST_ARMS
from bbandits.common_options import MOST_BATCHES as MOST_BATCHES
from bbandits.common_options import MOST_REPLICATIONS as MOST_REPLICATIONS
from bbandits.common_options import NOGRAPH as NOGRAPH
from bbandits.common_options import PLOT_THOMPSON as PLOT_THOMPSON
from bbandits.common_options import REFERENCE_ARM as REFERENCE_ARM
from bbandits.common_options import SEED as SEED
from bbandits.common_options import STACKED as STACKED
from bbandits.common_options import TEST_VALUE as TEST_VALUE
from bbandits.common_options import THREADS as THREADS
from bbandits.common_options import VARIANCE as VARIANCE
from bbandits.common_options import Data as Data
