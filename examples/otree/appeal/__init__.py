"""Gives each participant one of three appeals, by the ranges that bbandits_next last exported."""

import json
import random
from pathlib import Path

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models

APPEALS = {
    "control": "Our clinic needs your help.",
    "facts": "Ten dollars pay for the treatment of one child.",
    "story": "Last winter, a girl walked four hours to reach our clinic.",
}


class C(BaseConstants):
    NAME_IN_URL = "appeal"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    wave = models.IntegerField()
    arm = models.StringField()
    probability = models.FloatField()
    donated = models.BooleanField(label="Will you give?")


def assign(player):
    """The file is read as each person arrives, so a new wave needs no restart."""
    batch = json.loads(Path("next.json").read_text(encoding="utf-8"))
    if batch["stopped"]:
        return
    seed = f"{player.session.config['seed']}:{batch['wave']}:{player.participant.id}"
    draw = random.Random(seed).randint(1, batch["highest"])
    chosen = next(arm for arm in batch["arms"] if arm["low"] <= draw <= arm["high"])
    player.wave, player.arm = batch["wave"], chosen["arm"]
    player.probability = chosen["probability"]


class Welcome(Page):
    @staticmethod
    def before_next_page(player, timeout_happened):
        assign(player)


class Appeal(Page):
    form_model = "player"
    form_fields = ("donated",)

    @staticmethod
    def is_displayed(player):
        return player.field_maybe_none("arm") is not None

    @staticmethod
    def vars_for_template(player):
        return {"appeal": APPEALS[player.arm]}


page_sequence = [Welcome, Appeal]


def custom_export(players):
    """A row for everyone who was assigned, also for those who then left."""
    fields = ("wave", "arm", "probability", "donated")
    yield ["participant", *fields]
    for player in players:
        if player.field_maybe_none("arm") is not None:
            yield [player.participant.code, *map(player.field_maybe_none, fields)]
