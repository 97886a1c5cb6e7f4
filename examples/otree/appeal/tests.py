import random

from otree.api import Bot

from . import Appeal, Welcome

RATES = {"control": 0.2, "facts": 0.25, "story": 0.6}


class PlayerBot(Bot):
    def play_round(self):
        yield Welcome
        luck = random.Random(f"{self.player.wave}:{self.participant.id}").random()
        yield Appeal, {"donated": luck < RATES[self.player.arm]}
