"""The methods that can be reported, and the choice of the most powerful one that holds."""

from bbandits.analysis.inquiry import Inquiry
from bbandits.analysis.methods.aipw import AIPW
from bbandits.analysis.methods.anytime import AnytimeValid
from bbandits.analysis.methods.base import Method
from bbandits.analysis.methods.bols import BOLS
from bbandits.analysis.methods.ols import OLS
from bbandits.analysis.methods.randomization import Randomization
from bbandits.parsing import checked, choice

# In the order of preference. BOLS always applies, so those after it must be asked for.
METHODS: list[type[Method]] = [Randomization, AIPW, BOLS, OLS, AnytimeValid]


def choose_method(inquiry: Inquiry) -> Method:
    """One that was asked for, and that the data turn out not to allow, gives way to the next."""
    names, first, obstacle = [kind.name for kind in METHODS], 0, ""
    if wanted := inquiry.options.wanted_method:
        first = names.index(checked("method()", choice(*names), wanted))
        METHODS[first].require(inquiry)
    for kind in METHODS[first:]:
        is_wanted = kind.name == wanted
        if not (is_wanted or kind.is_default(inquiry)):
            continue
        if own := kind.obstacle(inquiry):
            obstacle = obstacle or own
            continue
        return kind(inquiry, "it was asked for." if is_wanted else kind.why(inquiry, obstacle))
    return BOLS(inquiry, obstacle)
