from dataclasses import replace

from parc_lib.motion import verdict
from parc_lib.motion.verdict import MEASURES, Cause, Scores
from studio.panels.judgement import CAUSE_WORDS, FAULT_WORDS, judge_draft, judge_finished

CLEAN = Scores(**dict.fromkeys(MEASURES, 0.0) | {"goal_clearance": 1.0})


def test_every_fault_has_a_word_for_the_table():
    awful = Scores(**dict.fromkeys(MEASURES, 99.0) | {"goal_clearance": -1.0})
    assert set(awful.faults()) == {*FAULT_WORDS, "worst_unexplained"}
    assert set(CAUSE_WORDS) == set(Cause)


def test_a_draft_is_promising_or_not_but_never_passes():
    rough = replace(CLEAN, worst_unexplained=verdict.PROMISING_UNEXPLAINED + 1)
    drafts = CLEAN, rough, replace(CLEAN, max_depth=0.2)
    assert [judge_draft(one, 0.15).word for one in drafts] == ["Good", "Fair", "Sinks"]
    assert judge_draft(drafts[2], 0.25).word == "Good" and judge_finished(CLEAN).word == "Pass"


def test_a_failure_names_its_cause_and_frames():
    where = {"worst_unexplained": (12, 40)}
    judged = judge_finished(replace(CLEAN, worst_unexplained=9.0, cause=Cause.FLIGHT, frames=where))
    assert (judged.word, judged.tone) == ("Glides", "bad") and "frames 12 to 40" in judged.sentence
