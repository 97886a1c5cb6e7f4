"""The Python half of bbandits_race."""

from bbandits.races.command import race
from bbandits.stata.arguments import call, local
from bbandits.stata.deliver import deliver
from bbandits.stata.outputs import in_place_of_the_data


def main() -> None:
    outputs = in_place_of_the_data()
    deliver(call(race), "bbandits_race", outputs, local("twoptions"))
