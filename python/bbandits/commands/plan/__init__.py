"""Write a study's plan: one file that every command takes, and the text to register."""

from bbandits.commands.plan.options import PlanOptions
from bbandits.options import command
from bbandits.result import Result


@command
def plan(options: PlanOptions) -> Result:
    """Write one design and its analysis as a study file and as a pre-analysis plan."""
    # Imported here: it brings in scipy, which `bbandits --help` would wait for in vain.
    from bbandits.commands.plan.steps import run

    return run(options)
