"""The Python half of bbandits_plan."""

import bbandits
from bbandits.commands.pages.page import check_page
from bbandits.commands.plan.result import check_study_file
from bbandits.stata.arguments import call, file_named, local, target
from bbandits.stata.dataset import StataTable
from bbandits.stata.deliver import deliver


def main() -> None:
    # Each file has its own replace, where the function has one for both.
    for option, check in (("saving", check_study_file), ("report", check_page)):
        name, replace = target(option)
        if name:
            check(file_named(name), replace)
    deliver(call(bbandits.plan, data=StataTable() if local("pilot") else None), "bbandits_plan")
