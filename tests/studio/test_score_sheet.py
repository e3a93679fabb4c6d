from dataclasses import fields

from parc_lib.motion.verdict import Scores
from studio.panels.score_sheet import FAULT_WORDS


def test_every_fault_has_a_word_for_the_table():
    awful = Scores(**{field.name: 99.0 for field in fields(Scores)} | {"goal_clearance": -1.0})
    assert set(awful.faults()) == set(FAULT_WORDS)
