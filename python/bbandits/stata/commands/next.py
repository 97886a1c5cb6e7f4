import bbandits
from bbandits.errors import InputError
from bbandits.stata.arguments import call, file_named, local, target, unquoted
from bbandits.stata.commands.update import lifted
from bbandits.stata.dataset import StataTable
from bbandits.stata.deliver import deliver


def main() -> None:
    names = local("varlist").split()
    if len(names) not in (0, 3):
        raise InputError("name the reward, the arm and the batch; or, before the first batch, none")
    reward, arm, batch = names or (None, None, None)
    log = unquoted(local("log"))
    export, replace = target("export")
    result = call(
        bbandits.next,
        data=StataTable(local("touse")) if names else None,
        reward=reward,
        arm=arm,
        batch=batch,
        log=file_named(log) if log else None,
        export=file_named(export) if export else None,
        replace=replace,
        **lifted(),
    )
    deliver(result, "bbandits_next")
