"""Compare designs by power and regret, solve for a size or a threshold, or search for a design."""

from bbandits.commands.power.options import PowerOptions
from bbandits.commands.study.following import with_plan
from bbandits.options import command
from bbandits.result import Result


@command
@with_plan
def power(options: PowerOptions) -> Result:
    """Compare designs with the equal split: what each gains in outcomes and costs in power."""
    # Imported here: it brings in scipy, which `bbandits --help` would wait for in vain.
    from bbandits.commands.power.steps import run

    return run(options)
